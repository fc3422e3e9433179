//! Decides which addresses may be reached. Nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

/// Where an address leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Public,
    /// This machine, or the user's own network.
    Private,
    /// Never reached, whatever is granted.
    Forbidden,
}

/// The first range that contains an address decides; an address in none is forbidden.
const RANGES: &[(&str, Reach)] = &[
    // Clouds' metadata services that lie outside the link-local range.
    ("100.100.100.200/32", Reach::Forbidden),
    ("168.63.129.16/32", Reach::Forbidden),
    ("fd00:ec2::254/128", Reach::Forbidden),
    ("10.0.0.0/8", Reach::Private),
    ("100.64.0.0/10", Reach::Private),
    ("127.0.0.0/8", Reach::Private),
    ("172.16.0.0/12", Reach::Private),
    ("192.168.0.0/16", Reach::Private),
    ("::1/128", Reach::Private),
    ("fc00::/7", Reach::Private),
    // The rest of IANA's special-purpose registries, multicast, and what is reserved.
    ("0.0.0.0/8", Reach::Forbidden),
    ("169.254.0.0/16", Reach::Forbidden),
    ("192.0.0.0/24", Reach::Forbidden),
    ("192.0.2.0/24", Reach::Forbidden),
    ("192.88.99.0/24", Reach::Forbidden),
    ("198.18.0.0/15", Reach::Forbidden),
    ("198.51.100.0/24", Reach::Forbidden),
    ("203.0.113.0/24", Reach::Forbidden),
    ("224.0.0.0/3", Reach::Forbidden),
    ("2001::/23", Reach::Forbidden),
    ("2001:db8::/32", Reach::Forbidden),
    ("3fff::/20", Reach::Forbidden),
    ("0.0.0.0/0", Reach::Public),
    ("2000::/3", Reach::Public),
];

impl Reach {
    pub(super) fn of(address: IpAddr) -> Self {
        static PARSED: LazyLock<Vec<(IpNet, Reach)>> = LazyLock::new(|| {
            let parse = |range: &str| range.parse().expect("the table holds ranges");
            RANGES.iter().map(|(range, reach)| (parse(range), *reach)).collect()
        });
        let address = match address {
            IpAddr::V6(v6) => embedded_ipv4(v6).map_or(address, IpAddr::V4),
            IpAddr::V4(_) => address,
        };
        let found = PARSED.iter().find(|(range, _)| range.contains(&address));
        found.map_or(Self::Forbidden, |(_, reach)| *reach)
    }
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address stands for.
fn embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some((u32::from(high) << 16 | u32::from(low)).into()),
        _ => None,
    }
}

/// Whether a VPN may have made `address` up, to stand for a name that it resolves itself.
pub(super) fn is_fake_ip(address: IpAddr) -> bool {
    matches!(address.to_canonical(), IpAddr::V4(v4) if matches!(v4.octets(), [198, 18 | 19, ..]))
}

/// Removes a name's forbidden addresses, and returns the reach of the rest: private if any of them
/// is. An address for which [`is_fake_ip`] holds has the reach `fake`.
///
/// One forbidden address does not make the whole name forbidden, because machines on a home network
/// announce a link-local address beside their private one.
pub(super) fn filter_addresses(addresses: &mut Vec<IpAddr>, fake: Reach) -> Reach {
    let reach = |address: &IpAddr| if is_fake_ip(*address) { fake } else { Reach::of(*address) };
    addresses.retain(|address| reach(address) != Reach::Forbidden);
    if addresses.is_empty() {
        Reach::Forbidden
    } else if addresses.iter().any(|address| reach(address) == Reach::Private) {
        Reach::Private
    } else {
        Reach::Public
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(addresses: &str) -> Vec<IpAddr> {
        addresses.split_whitespace().map(|address| address.parse().unwrap()).collect()
    }

    #[track_caller]
    fn assert_all(expected: Reach, addresses: &str) {
        for address in parse(addresses) {
            assert_eq!(Reach::of(address), expected, "{address}");
        }
    }

    #[test]
    fn neighbours_of_special_ranges_are_public() {
        assert_all(
            Reach::Public,
            "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
             169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.169.0.0 198.20.0.0
             223.255.255.255 2001:200:: 2600:: ::ffff:11.0.0.0 64:ff9b::11.0.0.0 2002:b00::",
        );
    }

    #[test]
    fn loopback_and_private_ranges_are_private_in_every_spelling() {
        assert_all(
            Reach::Private,
            "127.0.0.1 127.255.255.255 10.0.0.0 172.16.0.0 172.31.255.255 192.168.255.255 100.64.0.0
             100.127.255.255 ::1 fc00:: fdff::1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101::",
        );
    }

    #[test]
    fn special_ranges_are_forbidden_in_every_spelling() {
        assert_all(
            Reach::Forbidden,
            "0.0.0.0 0.1.2.3 169.254.0.0 169.254.255.255 192.0.0.1 192.0.2.1 192.88.99.1 198.19.0.1
             198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 100.100.100.200
             168.63.129.16 fd00:ec2::254 :: ::127.0.0.1 fe80::1 fec0::1 ff02::1 100::1 2001::1
             2001:db8::1 3fff::1 64:ff9b:1::1 ::ffff:0:a00:1 ::ffff:169.254.0.1 ::ffff:0.0.0.0
             64:ff9b::169.254.0.1 2002:a9fe:1::",
        );
    }

    /// The standard library is the second opinion on what is special.
    #[test]
    fn generated_addresses_are_judged_alike_in_every_spelling_and_no_special_one_is_public() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let v4 = Ipv4Addr::from(random.u32(..));
            let (reach, bits) = (Reach::of(v4.into()), u128::from(v4.to_bits()));
            let is_special = v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || v4.is_multicast()
                || v4.is_documentation();
            assert!(!(is_special && reach == Reach::Public), "{v4}");
            let nat64 = 0x64_ff9b << 96 | bits;
            let six_to_four = 0x2002 << 112 | bits << 80 | random.u128(..1 << 80);
            for v6 in [v4.to_ipv6_mapped(), nat64.into(), six_to_four.into()] {
                assert_eq!(Reach::of(v6.into()), reach, "{v6}");
            }
            let v6 = Ipv6Addr::from(random.u128(..));
            let is_special =
                v6.is_unique_local() || v6.is_unicast_link_local() || v6.is_multicast();
            assert!(!(is_special && Reach::of(v6.into()) == Reach::Public), "{v6}");
        }
    }

    #[test]
    fn every_address_of_a_name_is_checked() {
        for (answer, kept, reach) in [
            ("11.0.0.1 2600::", "11.0.0.1 2600::", Reach::Public),
            ("11.0.0.1 127.0.0.1", "11.0.0.1 127.0.0.1", Reach::Private),
            ("169.254.0.1 11.0.0.1", "11.0.0.1", Reach::Public),
            ("fe80::1 192.168.0.2", "192.168.0.2", Reach::Private),
            ("fe80::1 0.0.0.0 198.18.0.1", "", Reach::Forbidden),
        ] {
            let mut addresses = parse(answer);
            assert_eq!(
                (filter_addresses(&mut addresses, Reach::Forbidden), addresses),
                (reach, parse(kept)),
                "{answer}"
            );
        }
    }
}
