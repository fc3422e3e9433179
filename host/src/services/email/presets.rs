//! Default servers for a mail account, where the plugin names none.

use chattree_wit::host::email::{Account, AccountSetup};

use crate::ServiceError;
use crate::network::Target;
use crate::providers::mail::address::domain_of;
use crate::services::Result;

const IMAP_PORT: u16 = 993;
const SMTP_PORT: u16 = 587;

/// The provider, its IMAP server, its SMTP server and port, and its domains.
type Preset = (&'static str, &'static str, &'static str, u16, &'static [&'static str]);

#[rustfmt::skip]
const PRESETS: &[Preset] = &[
    ("Gmail", "imap.gmail.com", "smtp.gmail.com", 465, &["gmail.com", "googlemail.com"]),
    ("Outlook", "outlook.office365.com", "smtp-mail.outlook.com", 587, &[
        "outlook.com", "outlook.de", "outlook.es", "outlook.fr", "outlook.it", "hotmail.com", "hotmail.co.uk", "hotmail.de",
        "hotmail.es", "hotmail.fr", "hotmail.it", "live.com", "live.co.uk", "live.de", "live.fr", "live.nl", "msn.com",
    ]),
    ("Yahoo", "imap.mail.yahoo.com", "smtp.mail.yahoo.com", 465, &[
        "yahoo.com", "ymail.com", "rocketmail.com", "myyahoo.com", "yahoo.at", "yahoo.be", "yahoo.ca", "yahoo.cl", "yahoo.co.id",
        "yahoo.co.in", "yahoo.co.nz", "yahoo.co.th", "yahoo.co.uk", "yahoo.co.za", "yahoo.com.ar", "yahoo.com.au", "yahoo.com.br",
        "yahoo.com.co", "yahoo.com.hk", "yahoo.com.mx", "yahoo.com.my", "yahoo.com.ph", "yahoo.com.sg", "yahoo.com.tr",
        "yahoo.com.tw", "yahoo.com.vn", "yahoo.de", "yahoo.dk", "yahoo.es", "yahoo.fi", "yahoo.fr", "yahoo.gr", "yahoo.ie",
        "yahoo.in", "yahoo.it", "yahoo.nl", "yahoo.no", "yahoo.pl", "yahoo.pt", "yahoo.ro", "yahoo.se",
    ]),
    ("Yahoo Japan", "imap.mail.yahoo.co.jp", "smtp.mail.yahoo.co.jp", 465, &["yahoo.co.jp", "ymail.ne.jp"]),
    ("iCloud", "imap.mail.me.com", "smtp.mail.me.com", 587, &["icloud.com", "me.com", "mac.com"]),
    ("Fastmail", "imap.fastmail.com", "smtp.fastmail.com", 465, &["fastmail.com", "fastmail.fm"]),
    ("AOL", "imap.aol.com", "smtp.aol.com", 465, &["aol.com"]),
    ("GMX", "imap.gmx.net", "mail.gmx.net", 587, &["gmx.net", "gmx.de", "gmx.at", "gmx.ch"]),
    ("GMX", "imap.gmx.com", "mail.gmx.com", 587, &["gmx.com", "gmx.us", "gmx.co.uk", "gmx.es", "gmx.fr"]),
    ("Yandex", "imap.yandex.com", "smtp.yandex.com", 465, &["yandex.com", "yandex.ru", "yandex.by", "yandex.kz", "ya.ru"]),
    ("Zoho", "imap.zoho.com", "smtp.zoho.com", 465, &["zoho.com", "zohomail.com"]),
    ("Zoho", "imap.zoho.eu", "smtp.zoho.eu", 465, &["zoho.eu", "zohomail.eu"]),
    ("Zoho", "imap.zoho.in", "smtp.zoho.in", 465, &["zoho.in", "zohomail.in"]),
];

/// Checks the address and the servers, and fills in the rest.
pub(super) fn complete(setup: &AccountSetup) -> Result<Account> {
    let address = setup.address.trim();
    let domain = domain_of(address)?;
    let host = |name: &Option<String>| {
        name.as_deref().map(|name| Target::new(name, 0).map(|target| target.host())).transpose()
    };
    let (imap_host, smtp_host) = (host(&setup.imap_host)?, host(&setup.smtp_host)?);
    if setup.imap_port == Some(0) || setup.smtp_port == Some(0) {
        return Err(ServiceError::InvalidArgument(
            "0 is not a port; leave it out, or give one such as 993 or 587".into(),
        ));
    }
    // Match on the IMAP server if one is named, because a company's own domain may be hosted by a
    // known provider.
    let preset = PRESETS.iter().find(|(_, imap, _, _, domains)| match &imap_host {
        Some(named) => named == imap,
        None => domains.contains(&domain.as_str()),
    });
    let imap_host = imap_host
        .unwrap_or_else(|| preset.map_or_else(|| format!("imap.{domain}"), |it| it.1.into()));
    let (provider, usual_host, usual_port) = match (preset, imap_host.strip_prefix("imap.")) {
        (Some(&(provider, _, smtp, port, _)), _) => (provider, smtp.into(), port),
        (None, Some(rest)) => ("Custom", format!("smtp.{rest}"), SMTP_PORT),
        (None, None) => ("Custom", imap_host.clone(), SMTP_PORT),
    };
    let is_usual = smtp_host.as_ref().is_none_or(|named| *named == usual_host);
    Ok(Account {
        address: address.into(),
        provider: provider.into(),
        imap_host,
        imap_port: setup.imap_port.unwrap_or(IMAP_PORT),
        smtp_host: smtp_host.unwrap_or(usual_host),
        smtp_port: setup.smtp_port.unwrap_or(if is_usual { usual_port } else { SMTP_PORT }),
    })
}
