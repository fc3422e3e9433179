//! Whole calls through the public API.

use chattree_host::Limits;

use crate::floor::{BareComponent, BareModule, Meter};
use crate::plugins::{ECHO, GREETING, HELLO, Installation};
use crate::stopwatch::{Ratio, TOKIO, Work, compare, giving, in_pairs, take_turns};
use crate::{Row, extism, guests};

const FLOOR: &str = "the floor";

pub(crate) fn fresh() -> Vec<Row> {
    let mut limits = Limits::default();
    limits.log.calls = 0;
    let (plugins, unrecorded) = (Installation::new(), Installation::with_limits(limits));
    plugins.add_hellos();
    unrecorded.add_hellos();
    let (module, component) =
        (BareModule::new(HELLO), BareComponent::new(guests::wasm("hello-component")));
    let (legacy, typed) = (|| plugins.greeting("hello"), || plugins.greeting("greet"));
    let legacy_floor = giving(GREETING, async || module.call("World").await);
    let typed_floor = giving(GREETING, async || component.call("greet", "World").await);

    let (of_legacy, of_typed) = ("Fresh call, legacy", "Fresh call, SDK component");
    let mut rows = vec![Row::within(of_legacy, 3.0, FLOOR, compare(legacy(), legacy_floor))];
    let against_extism = extism::work("fresh").map(|extism| compare(legacy(), extism));
    rows.extend(against_extism.map(|times| Row::faster(of_legacy, 25.0, "Extism", times)));
    let without = "one that is not recorded";
    rows.extend([
        Row::within(of_legacy, 1.25, without, compare(legacy(), unrecorded.greeting("hello"))),
        Row::within(of_typed, 2.5, "a legacy call", compare(typed(), legacy())),
        Row::within(of_typed, 3.0, FLOOR, compare(typed(), typed_floor)),
        Row::within(of_typed, 1.25, without, compare(typed(), unrecorded.greeting("greet"))),
    ]);
    rows
}

pub(crate) fn resident() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_resident();
    let component = BareComponent::new(guests::wasm("hello-component"));
    let mut instance = TOKIO.block_on(component.instantiate());
    let floor = giving(GREETING, async || instance.call("greet", "World").await);
    let against_extism = |(work, ours)| {
        Some(Row::faster(work, 2.0, "Extism", compare(ours, extism::work("resident")?)))
    };
    let works = [("Resident call", plugins.greeting("resident")), ("Its floor", floor)];
    works.into_iter().filter_map(against_extism).collect()
}

pub(crate) fn two_threads() -> Vec<Row> {
    fn alone_and_paired<'a>(step: impl AsyncFn() -> String + Sync + Copy + 'a) -> [Work<'a>; 2] {
        [giving(GREETING, step), in_pairs(step)]
    }
    let plugins = Installation::new();
    plugins.add_hellos();
    let (module, component) =
        (BareModule::new(HELLO), BareComponent::new(guests::wasm("hello-component")));
    let legacy = || alone_and_paired(async || plugins.call("hello", "World").await);
    let typed = || alone_and_paired(async || plugins.call("greet", "World").await);
    let legacy_floor = alone_and_paired(async || module.call("World").await);
    let typed_floor = alone_and_paired(async || component.call("greet", "World").await);

    let row =
        |work, other, [alone, paired]: [Work<'_>; 2], [its_alone, its_paired]: [Work<'_>; 2]| {
            let rounds = take_turns([alone, paired, its_alone, its_paired]);
            let gain = Ratio::over(&rounds, |times| 2.0 * times[0] / times[1]).median;
            let share = Ratio::over(&rounds, |times| (times[0] / times[1]) / (times[2] / times[3]));
            Row::reaches(work, 90.0, other, format!("{gain:.2}× one"), share)
        };
    vec![
        row("Two threads, legacy", "the floor's gain", legacy(), legacy_floor),
        row("Two threads, SDK component", "a legacy call's gain", typed(), legacy()),
        row("Two threads, SDK component", "the floor's gain", typed(), typed_floor),
    ]
}

pub(crate) fn sort() -> Vec<Row> {
    const ROWS: u32 = 200_000;
    // Every score differs, so the row in the middle is known.
    let mut scores = Vec::from_iter(0..ROWS);
    fastrand::Rng::with_seed(1).shuffle(&mut scores);
    let middle = scores.iter().position(|score| *score == ROWS / 2).unwrap().to_string();
    let line =
        |(id, score)| format!("{id},customer {},{}.{:02}\n", id % 977, score / 100, score % 100);
    let csv = String::from_iter(scores.iter().enumerate().map(line));

    let plugins = Installation::new();
    plugins.add_worker();
    let row = |work, ours| {
        let bare = BareComponent::metered_by(Meter::Nothing, guests::wasm("bench-worker"));
        let times = compare(ours, giving(&middle, async || bare.call("sort", &csv).await));
        Row::within(work, 1.4, "unmetered wasmtime", times)
    };
    let floor = |meter| {
        let (bare, csv) = (BareComponent::metered_by(meter, guests::wasm("bench-worker")), &csv);
        giving(&middle, async move || bare.call("sort", csv).await)
    };
    vec![
        row(
            "Parsing and sorting 200,000 rows",
            giving(&middle, async || plugins.call("sort", &csv).await),
        ),
        row("Its floor", floor(Meter::Both)),
        row("Its floor with fuel alone", floor(Meter::Fuel)),
    ]
}

pub(crate) fn payload() -> Vec<Row> {
    let (plugins, text) = (Installation::new(), "x".repeat(8 << 20));
    plugins.add_worker().add_legacy("repeat", ECHO);
    let (module, component) =
        (BareModule::new(ECHO), BareComponent::new(guests::wasm("bench-worker")));
    let legacy = compare(
        giving(&text, async || plugins.call("repeat", &text).await),
        giving(&text, async || module.call(&text).await),
    );
    let typed = compare(
        giving(&text, async || plugins.call("echo", &text).await),
        giving(&text, async || component.call("echo", &text).await),
    );
    vec![
        Row::within("8 MiB in and out, ABI v2", 2.0, FLOOR, legacy),
        Row::within("8 MiB in and out, component", 2.0, FLOOR, typed),
    ]
}
