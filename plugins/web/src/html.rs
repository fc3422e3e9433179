//! Turns a page's content into Markdown, without its menus and with whole addresses in its links.

use chattree_sdk::{Result, log};
use htmd::element_handler::Handlers;
use htmd::node::Node;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use url::Url;

const SKIPPED: [&str; 11] = [
    "button", "footer", "head", "iframe", "nav", "noscript", "script", "select", "style", "svg",
    "template",
];
/// The conversion recurses, and a plugin's stack ends some hundred levels further down.
const MAX_DEPTH: usize = 160;

pub(crate) fn to_markdown(html: &str, url: &Url) -> Result<String> {
    // The parser would write each tag of the page to the log.
    log::set_max_level(log::LevelFilter::Error);
    let tree = HtmlToMarkdown::new().html_to_tree(html)?;
    let root = tree.root();
    let tagged = |tag| root.find(|node| node.tag_name() == Some(tag));
    let base = tagged("base").and_then(|base| url.join(&attribute(&base, "href")?).ok());
    let main = root.find(|node| {
        node.tag_name() == Some("main") || attribute(node, "role").as_deref() == Some("main")
    });
    let converter = converter(base.unwrap_or_else(|| url.clone()));
    let content = converter.convert(main.as_ref().unwrap_or(&root))?;
    let title = tagged("title").map(|title| converter.convert(title)).transpose()?;
    let has_heading = content.lines().any(|line| line.starts_with("# "));
    Ok(match title.filter(|title| !title.is_empty() && !content.is_empty() && !has_heading) {
        Some(title) => format!("# {title}\n\n{content}"),
        None => content,
    })
}

fn converter(base: Url) -> HtmlToMarkdown {
    // Padding would only cost a model tokens.
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Omit(MAX_DEPTH),
        ..Options::default()
    };
    let link = move |handlers: &dyn Handlers, element: &Element| {
        let text = handlers.walk_children(element.node, element.context).content;
        let href = attribute(element.node, "href").filter(|_| !element.context.literal);
        Some(link(text, href, &base).into())
    };
    let picture = |_: &dyn Handlers, element: &Element| {
        let alt = attribute(element.node, "alt").filter(|alt| !alt.trim().is_empty())?;
        Some(format!("(picture: {})", alt.trim()).into())
    };
    // In a header, a list is a menu, such as Wikipedia's of its languages.
    let list = |handlers: &dyn Handlers, element: &Element| {
        let mut around = std::iter::successors(element.node.parent(), Node::parent);
        around.all(|node| node.tag_name() != Some("header")).then(|| handlers.fallback(element))?
    };
    let builder = HtmlToMarkdown::builder().options(options).skip_tags(SKIPPED.into());
    builder
        .add_handler(vec!["table"], crate::table::convert)
        .add_handler(vec!["ul"], list)
        .add_handler(vec!["a"], link)
        .add_handler(vec!["img"], picture)
        .build()
}

/// A link within the page, or to something other than the web, is left as its text.
fn link(text: String, href: Option<String>, base: &Url) -> String {
    let target = href.filter(|href| !href.starts_with('#')).and_then(|href| base.join(&href).ok());
    let target = target.filter(|url| ["http", "https", "mailto"].contains(&url.scheme()));
    let (Some(target), label @ [_, ..]) = (target, &Vec::from_iter(text.split_whitespace())[..])
    else {
        return text;
    };
    let target = target.as_str().replace('(', "%28").replace(')', "%29");
    let (before, after) = (text.len() - text.trim_start().len(), text.trim_end().len());
    format!("{}[{}]({target}){}", &text[..before], label.join(" "), &text[after..])
}

fn attribute(node: &Node, name: &str) -> Option<String> {
    node.attr(name).map(|value| value.to_string())
}
