//! What `/metrics` tells Prometheus. No label names a user, since there may be any number of those.

use std::time::Duration;

use chattree_host::{CallRecord, CallWatch, Host};
use http::StatusCode;
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};

/// From a legacy module's call to the longest that a manifest may ask for.
const SECONDS: [f64; 12] = [0.0001, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];

pub(crate) struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    request_seconds: HistogramVec,
    pub(crate) requests_in_progress: IntGauge,
    pub(crate) users: IntGauge,
    pub(crate) open_homes: IntGauge,
    _calls: CallWatch,
}

impl Metrics {
    pub(crate) fn new(host: &Host) -> Self {
        let registry = Registry::new();
        let counter = |name: &str, help: &str, labels: &[&str]| {
            register(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let histogram = |name: &str, help: &str, label: &str| {
            let options = HistogramOpts::new(name, help).buckets(SECONDS.into());
            register(&registry, HistogramVec::new(options, &[label]))
        };
        let gauge = |name: &str, help: &str| register(&registry, IntGauge::new(name, help));

        let calls =
            counter("chattree_calls_total", "Calls of tools.", &["plugin", "trigger", "outcome"]);
        let seconds = histogram("chattree_call_duration_seconds", "The time of calls.", "plugin");
        let fuel = counter("chattree_fuel_total", "The fuel that calls have used.", &["plugin"]);
        let denials = counter(
            "chattree_denials_total",
            "Calls that were denied a capability.",
            &["plugin", "capability"],
        );
        let watch = host.watch_calls(move |call: &CallRecord| {
            let plugin = call.plugin.as_str();
            calls.with_label_values(&[plugin, &call.trigger, &call.outcome]).inc();
            seconds.with_label_values(&[plugin]).observe(call.duration.as_secs_f64());
            fuel.with_label_values(&[plugin]).inc_by(call.fuel);
            for capability in &call.denied_capabilities {
                denials.with_label_values(&[plugin, capability.name()]).inc();
            }
        });
        Self {
            requests: counter(
                "chattree_http_requests_total",
                "Requests that were answered.",
                &["route", "status"],
            ),
            request_seconds: histogram(
                "chattree_http_request_duration_seconds",
                "The time until an answer began.",
                "route",
            ),
            requests_in_progress: gauge(
                "chattree_http_requests_in_progress",
                "Requests that count against --max-requests.",
            ),
            users: gauge("chattree_users", "Users of this server."),
            open_homes: gauge("chattree_open_homes", "Users' homes that are open."),
            _calls: watch,
            registry,
        }
    }

    pub(crate) fn count_request(&self, route: &str, status: StatusCode, time: Duration) {
        self.requests.with_label_values(&[route, status.as_str()]).inc();
        self.request_seconds.with_label_values(&[route]).observe(time.as_secs_f64());
    }

    /// In Prometheus's text format.
    pub(crate) fn text(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<C>) -> C {
    let registered =
        made.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric));
    registered.expect("the names above are valid and differ")
}
