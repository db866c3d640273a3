//! IP addresses and CIDR ranges.

use std::net::IpAddr;

use cel::Value;
use cel::objects::Opaque;
use ipnet::IpNet;

use super::opaque;
use crate::behavior::apiserver::cel::Outcome;
use crate::behavior::apiserver::cel::value::{downcast, error};

#[derive(Debug, Eq, PartialEq)]
struct Ip(IpAddr);

#[derive(Debug, Eq, PartialEq)]
struct Cidr(IpNet);

impl Opaque for Ip {
    fn runtime_type_name(&self) -> &str {
        "net.IP"
    }
}

impl Opaque for Cidr {
    fn runtime_type_name(&self) -> &str {
        "net.CIDR"
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Outcome> {
    Some(match (name, arguments) {
        ("isIP", [Value::String(text)]) => Ok(parse_ip(text).is_ok().into()),
        ("isCIDR", [Value::String(text)]) => Ok(parse_cidr(text).is_ok().into()),
        ("ip", [Value::String(text)]) => parse_ip(text).map(|it| opaque(Ip(it))),
        ("cidr", [Value::String(text)]) => parse_cidr(text).map(|it| opaque(Cidr(it))),
        ("ip.isCanonical", [Value::String(text)]) => {
            parse_ip(text).map(|address| (address.to_string() == **text).into())
        }
        (_, [target, rest @ ..]) => match downcast(target) {
            Some(Ip(address)) => Ok(call_on_ip(name, *address)?),
            None => call_on_cidr(name, downcast::<Cidr>(target)?.0, rest)?,
        },
        _ => return None,
    })
}

fn call_on_ip(name: &str, address: IpAddr) -> Option<Value> {
    let (is_link_local, is_link_local_multicast, is_broadcast) = match address {
        IpAddr::V4(it) => (it.is_link_local(), it.octets()[..3] == [224, 0, 0], it.is_broadcast()),
        IpAddr::V6(it) => (it.is_unicast_link_local(), it.segments()[0] & 0xff0f == 0xff02, false),
    };
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    Some(match name {
        "string" => address.to_string().into(),
        "family" => Value::Int(if address.is_ipv4() { 4 } else { 6 }),
        "isUnspecified" => address.is_unspecified().into(),
        "isLoopback" => address.is_loopback().into(),
        "isLinkLocalUnicast" => is_link_local.into(),
        "isLinkLocalMulticast" => is_link_local_multicast.into(),
        "isGlobalUnicast" => (!(is_special || is_link_local || is_broadcast)).into(),
        _ => return None,
    })
}

fn call_on_cidr(name: &str, range: IpNet, rest: &[Value]) -> Option<Outcome> {
    Some(match (name, rest) {
        ("string", []) => Ok(range.to_string().into()),
        ("ip", []) => Ok(opaque(Ip(range.addr()))),
        ("masked", []) => Ok(opaque(Cidr(range.trunc()))),
        ("prefixLength", []) => Ok(Value::Int(range.prefix_len().into())),
        ("containsIP", [Value::String(text)]) => {
            parse_ip(text).map(|it| range.contains(&it).into())
        }
        ("containsIP", [other]) => Ok(range.contains(&downcast::<Ip>(other)?.0).into()),
        ("containsCIDR", [Value::String(text)]) => {
            parse_cidr(text).map(|it| range.contains(&it).into())
        }
        ("containsCIDR", [other]) => Ok(range.contains(&downcast::<Cidr>(other)?.0).into()),
        _ => return None,
    })
}

/// The server refuses an IPv4 address that is written as an IPv6 one.
fn parse_ip(text: &str) -> Outcome<IpAddr> {
    let address = text.parse().ok().filter(|it: &IpAddr| it.to_canonical() == *it);
    address.map_or_else(|| error("it is no IP address"), Ok)
}

fn parse_cidr(text: &str) -> Outcome<IpNet> {
    let has_address = text.split_once('/').is_some_and(|(address, _)| parse_ip(address).is_ok());
    text.parse().ok().filter(|_| has_address).map_or_else(|| error("it is no CIDR range"), Ok)
}
