use std::time::Duration;

use super::{URL, assert_parameters, assert_refused, resolve, with};
use crate::config::{Config, Partitions, parse_size};

#[test]
fn an_unknown_keyword_is_refused_with_the_one_that_was_meant() {
    assert_refused(with("clientNum=002"), "keyword clientNum. Did you mean client?");
    assert_refused(with("port=3300"), "Did you mean gwserv?");
    assert_refused(with("pasword=hunter2"), "passwd");
}

#[test]
fn a_system_id_or_a_port_is_no_system_number_or_client() {
    for (options, words) in [
        ("sysnr=W4D", "two digits"),
        ("sysnr=3301", "two digits"),
        ("sysnr=-1", "two digits"),
        ("client=DS1", "three digits"),
        ("client=1000", "three digits"),
        ("client=True", "three digits"),
    ] {
        assert_refused(with(options), words);
    }
}

#[test]
fn numbers_get_their_leading_zeros_back() {
    assert_parameters(with("client=1|sysnr=0"), "client=001|sysnr=00");
    assert_parameters(with("CLIENT= 001 |SYSNR=00"), "client=001|sysnr=00");
}

#[test]
fn the_port_is_3300_plus_the_system_number_unless_one_is_given() {
    for (options, port) in
        [("sysnr=01", 3301), ("gwserv=sapgw07", 3307), ("gwserv=sapgw07s", 4807), ("gwserv=9", 9)]
    {
        assert_eq!(with(options).unwrap().server().unwrap().gateway_port, port);
    }
    assert_parameters(
        resolve(Some("sap://A:b@[::1]:3342/?client=1"), "", ""),
        "ashost=::1|gwserv=3342|sysnr=42",
    );
}

#[test]
fn a_language_becomes_its_key_and_is_never_cut() {
    for (spellings, key) in [
        ("ES es S", "S"),
        ("en EN E en_US.UTF-8", "E"),
        ("ZH 1 zh_CN", "1"),
        ("zh-TW", "M"),
        ("a", "a"),
        ("A", "A"),
        // As SAP's SDK sends them.
        ("6N 6n 둮", "둮"),
        ("1Q", "늑"),
    ] {
        for spelling in spellings.split(' ') {
            assert_parameters(with(&format!("lang={spelling}")), &format!("lang={key}"));
        }
    }
    assert_refused(with("lang=Spanish"), "two-letter code");
    assert_refused(with("lang=JP"), "JA");
    assert_refused(with("lang=e"), "case-sensitive");
}

#[test]
fn sizes_take_decimal_and_binary_units() {
    for (text, bytes) in
        [("32MiB", 33_554_432), ("1.5 GB", 1_500_000_000), ("1048576", 1_048_576), ("64 kib", 65_536)]
    {
        assert_eq!(parse_size("fetch_size", text).unwrap(), bytes);
    }
    for (text, bytes) in [("65536", 65_536), ("256B", 256), ("1e6", 1_000_000), ("0.5 KB", 500)] {
        assert_eq!(parse_size("fetch_size", text).unwrap(), bytes);
    }
    for text in ["", "0", "-1MB", "MB", "nan", "inf", "1e30", "1,5 GB", "3 Mä", "True"] {
        assert!(
            parse_size("fetch_size", text).unwrap_err().message.starts_with("fetch_size must be"),
            "{text}"
        );
    }
}

#[test]
fn a_small_size_without_a_unit_is_shown_its_spelling() {
    for number in ["256", "1.5", "0.5", "4096", "65535"] {
        assert_refused(with(&format!("fetch_size={number}")), &format!("\"{number}MiB\""));
    }
}

#[test]
fn the_wait_for_an_outage_is_ten_minutes_unless_told_and_may_be_none() {
    for (options, seconds) in
        [("", 600.0), ("retry_for=0", 0.0), ("retry_for=0.0", 0.0), ("retry_for=1.5", 1.5)]
    {
        assert_eq!(with(options).unwrap().retry_for.as_secs_f64(), seconds);
    }
    assert_eq!(resolve(Some(URL), "", "ERPL_RETRY_FOR=30").unwrap().retry_for.as_secs(), 30);
}

#[test]
fn options_outside_their_range_are_refused() {
    assert_eq!(
        ["256", "Auto"].map(|text| text.parse().ok()),
        [Some(Partitions::Fixed(256)), Some(Partitions::Auto)]
    );
    let wrong = "partitions=0 partitions=257 partitions=2.5 timeout=0 timeout=nan timeout=1e300 retries=-1 \
                 max_connections=0 transport=jco read_function= sdk_path= snc_qop=4 sysid=P/D|mshost=a \
                 retry_for=-1 retry_for=nan retry_for=soon use_tls=maybe|wshost=a snc_mode=maybe";
    for options in wrong.split(' ') {
        assert_refused(with(options), &format!("{} must be", options.split('=').next().unwrap()));
    }
}

#[test]
fn a_short_timeout_shortens_the_connect_timeout_too() {
    for (options, seconds) in [("", 20), ("timeout=5", 5), ("timeout=5|connect_timeout=9", 9)] {
        assert_eq!(with(options).unwrap().connect_timeout, Duration::from_secs(seconds));
    }
}

#[test]
fn a_password_is_taken_as_it_is_but_for_a_line_break() {
    assert_parameters(with("password= a b "), "passwd= a b ");
    assert_refused(with("passwd=hunter2\n"), "line break");
    assert_refused(with("passwd=hunter2|password=hunter3"), "given twice");
}

#[test]
fn any_snc_parameter_switches_snc_on_unless_it_is_switched_off() {
    assert!(with("snc_partnername=p:CN=PRD").unwrap().uses_snc());
    assert!(!with("snc_partnername=p:CN=PRD|snc_mode=False").unwrap().uses_snc());
    assert_refused(with("snc_qop=9"), "snc_partnername");
}

#[test]
fn a_weaker_source_does_not_switch_off_what_a_stronger_one_asks_for() {
    let encryption = |query: &str, keywords: &[(&str, &str)]| {
        let keywords =
            Vec::from_iter(keywords.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        let url = format!("sap://U:p@?client=1&{query}");
        Config::resolve(Some(&url), &keywords, &Default::default())
            .map(|config| config.encryption().is_private())
    };
    assert!(encryption("ashost=a&sysnr=0&snc_mode=0", &[("snc_partnername", "p:a")]).unwrap());
    assert!(encryption("ashost=a&sysnr=0&use_tls=0", &[("wshost", "a"), ("wsport", "1")]).unwrap());
    assert!(encryption("wshost=a&wsport=1&use_tls=0", &[("tls_ca_file", "ca.pem")]).unwrap());
    assert!(encryption("ashost=a&sysnr=0&use_tls=0", &[("tls_ca_file", "ca.pem")]).is_err());
    assert!(!encryption("ashost=a&sysnr=0&snc_partnername=p:a", &[("snc_mode", "0")]).unwrap());
    assert!(!encryption("wshost=a&wsport=1&use_tls=0", &[("wshost", "b")]).unwrap());
}

#[test]
fn encryption_that_the_way_cannot_give_is_refused_unless_it_is_switched_off() {
    for options in ["use_tls=1", "tls_client_pse=a.pse", "tls_client_certificate_logon=1"] {
        assert_refused(with(options), "only a WebSocket connection");
    }
    assert_refused(with("wshost=a|wsport=1|use_tls=0|snc_partnername=p:CN=A"), "SNC does not protect");
    assert_parameters(with("tls_client_pse=a.pse|use_tls=OFF"), "tls_client_pse=|use_tls=0");
    assert_parameters(with("use_tls=1|snc_partnername=p:CN=A"), "use_tls=|snc_mode=1");
    assert_parameters(with("wshost=a|wsport=1|use_tls=2|proxy_user=u"), "use_tls=1|proxy_user=u");
}

#[test]
fn a_logon_needs_a_password_or_something_in_its_place() {
    let logon = |options: &str| resolve(Some("sap://sap.example?sysnr=00&client=100"), options, "");
    assert_refused(logon("user=READER|passwd="), "lacks passwd");
    assert_refused(logon("snc_partnername=p:CN=PRD|snc_sso=0"), "lacks user, passwd");
    assert!(logon("snc_partnername=p:CN=PRD").is_ok() && logon("mysapsso2=ticket").is_ok());
}

#[test]
fn each_router_password_goes_to_the_hop_that_it_opens() {
    let route = with("saprouter=/H/one/W/first/h/two/S/3298/W/second/H/").unwrap().route().unwrap().unwrap();
    let hops = route.to("sap", "3300");
    let hops: Vec<_> = hops.iter().map(|hop| [&hop.host, &hop.service, hop.password.expose()]).collect();
    assert_eq!(hops, [["one", "3299", ""], ["two", "3298", "first"], ["sap", "3300", "second"]]);
}

#[test]
fn a_route_s_letters_become_capitals_and_its_values_stay() {
    assert_parameters(with("saprouter=/h/one/s/3299/w/h/h/"), "saprouter=/H/one/S/3299/W/h/H/");
}

#[test]
fn a_route_over_the_limit_is_refused() {
    assert!(with(&format!("saprouter={}", "/H/r".repeat(32))).is_ok());
    assert_refused(with(&format!("saprouter={}", "/H/r".repeat(33))), "at most 32 routers");
}

#[test]
fn a_route_may_stand_before_the_host() {
    assert_parameters(with("ashost=/H/one/S/3299/H/inner"), "ashost=inner|saprouter=/H/one/S/3299");
    assert_refused(with("ashost=/H/one/H/inner|saprouter=/H/two"), "given once");
    for route in
        ["one", "/H/", "/S/3299/W/hunter2", "/H/one/W/hunter2/X/1", "/H/one/S/99999", "/H/one/W/hunter/2"]
    {
        assert_refused(with(&format!("saprouter={route}")), "saprouter must be");
    }
}
