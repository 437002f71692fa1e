use std::collections::BTreeMap;

use super::{URL, assert_parameters, assert_refused, resolve, with};
use crate::config::{Config, Partitions, Transport};

const ENVIRONMENT: &str =
    "ERPL_URL=sap://OTHER:hunter2@other?sysnr=01&client=200|ERPL_PARTITIONS=6|ERPL_NO_SIMD=1";

#[test]
fn keywords_beat_the_url() {
    assert_parameters(with("client=200|user=B"), "ashost=sap.example|client=200|user=B|passwd=hunter2");
    assert_parameters(with("mshost=central|sysid=prd"), "ashost=|sysnr=|mshost=central|sysid=PRD|client=100");
}

#[test]
fn the_environment_names_the_system_if_the_call_does_not() {
    assert_parameters(resolve(None, "client=300", ENVIRONMENT), "ashost=other|client=300|passwd=hunter2");
    assert_parameters(
        resolve(None, "", &format!("{ENVIRONMENT}|ERPL_PASSWORD=new|ERPL_LANG=")),
        "passwd=new",
    );
    assert_refused(resolve(None, "", &format!("{ENVIRONMENT}|ERPL_CLIENT=x")), "In ERPL_CLIENT: client must");
}

#[test]
fn the_environment_lends_its_options_but_never_its_password() {
    let environment = format!("{ENVIRONMENT}|ERPL_PASSWD=hunter2");
    assert_refused(resolve(Some("sap://READER@mine?sysnr=00&client=100"), "", &environment), "lacks passwd");
    assert_refused(resolve(None, "ashost=mine|sysnr=00|client=100|user=A", &environment), "lacks passwd");
    assert_refused(resolve(None, "gwhost=mine", &environment), "gwhost needs a host");
    assert_eq!(resolve(Some(URL), "", &environment).unwrap().partitions, Partitions::Fixed(6));
    assert_eq!(resolve(Some(URL), "partitions=2", &environment).unwrap().partitions, Partitions::Fixed(2));
}

#[test]
fn with_no_system_anywhere_the_error_shows_the_demo() {
    assert_refused(resolve(None, "user=A", "ERPL_PARTITIONS=2|ERPL_URL="), "erpl.connect(\"demo://\")");
}

#[test]
fn a_demo_url_keeps_the_simulator_s_settings_apart() {
    let config = resolve(Some("demo://?profile=trial&partitions=4"), "", ENVIRONMENT).unwrap();
    assert_eq!(config.demo, Some(vec![("profile".to_owned(), "trial".to_owned())]));
    assert_eq!((config.partitions, config.transport), (Partitions::Fixed(4), Transport::Native));
    assert_eq!(resolve(Some("demo://"), "", "ERPL_TRANSPORT=sdk").unwrap().transport, Transport::Sdk);
    assert_refused(resolve(Some("demo://"), "ashost=real", ""), "takes no ashost");
}

#[test]
fn a_password_in_a_url_may_be_escaped_and_may_hold_an_at_sign() {
    for (written, meant) in [("p%40ss%2F%C3%A4", "p@ss/ä"), ("p@s:s+", "p@s:s+"), ("100%", "100%")] {
        let url = format!("sap://A:{written}@host?sysnr=00&client=100");
        assert_parameters(resolve(Some(&url), "", ""), &format!("passwd={meant}|ashost=host"));
    }
}

#[test]
fn of_two_ways_the_application_server_wins_unless_the_other_is_encrypted() {
    assert_parameters(with("ashost=a|mshost=b|msserv=no port"), "ashost=a|mshost=|msserv=");
    assert_refused(with("ashost=a|wshost=b|wsport=443"), "ashost and wshost");
    assert_refused(with("mshost=b"), "needs msserv");
}

#[test]
fn options_resolve_to_the_configuration_that_they_came_from() {
    let tuned = "timeout=0.1|partitions=auto|fetch_size=100B|retry_for=0|max_connections=3|server_group=g|retries=0|\
                 read_function=z_read|sdk_path=sdk|lang=zh|saprouter=/H/r/W/p|snc_partnername=p:CN=A|passwd= a&b ";
    for config in [with(""), with(tuned), resolve(Some("demo://?seed=1&odd=a%26b%40"), "transport=auto", "")]
    {
        let config = config.unwrap();
        let (url, options) = config.to_options();
        assert_eq!(Config::resolve(url.as_deref(), &options, &BTreeMap::new()).unwrap(), config);
    }
}

#[test]
fn an_entry_of_sap_logon_names_a_system() {
    let config = resolve(None, "saplogon_id=PRD|client=100", ENVIRONMENT).unwrap();
    assert_eq!((&*config.system_name(), config.parameter("passwd")), ("prd/100", None));
}

#[test]
fn what_is_printed_names_the_system_and_no_secret() {
    let config = with("saprouter=/H/r/W/hunter3|mysapsso2=hunter4|gwserv=4000").unwrap();
    assert_eq!(config.to_string(), "sap://READER@sap.example:4000?sysnr=00&client=100");
    assert_eq!(config.system_name(), "sap.example/00/100");
    assert!(!format!("{config:?}").contains("hunter"));
}
