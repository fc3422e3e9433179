//! Tables without a row of headings, which Markdown has no form for.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;

/// Gives a line for each row, or where the table only lays the page out, its cells one below another.
pub(crate) fn convert(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let sections = children(table.node, &["thead", "tbody", "tfoot"]);
    let rows = sections.iter().flat_map(|section| children(section, &["tr"]));
    let rows = Vec::from_iter(rows.map(|row| children(&row, &["td", "th"])));
    if rows.iter().flatten().any(|cell| cell.tag_name() == Some("th")) {
        return handlers.fallback(table);
    }
    let text = |cell: &Node| handlers.walk_children(cell, table.context).content.trim().to_owned();
    let line = |cells: &Vec<Node>| {
        let cells = Vec::from_iter(cells.iter().map(text));
        match cells.iter().any(|cell| cell.contains('\n')) {
            true => format!("\n{}\n\n", cells.join("\n\n").trim()),
            false if cells.iter().all(String::is_empty) => String::new(),
            false => format!("{}\n", cells.join(" | ")),
        }
    };
    let caption =
        String::from_iter(children(table.node, &["caption"]).iter().map(|it| text(it) + "\n"));
    Some(format!("\n\n{caption}{}\n\n", String::from_iter(rows.iter().map(line)).trim()).into())
}

fn children<'a>(parent: &Node<'a>, tags: &[&str]) -> Vec<Node<'a>> {
    let all = std::iter::successors(parent.first_child(), Node::next_sibling);
    all.filter(|child| child.tag_name().is_some_and(|tag| tags.contains(&tag))).collect()
}
