//! URLs and keywords. However malformed they are, no output shows the password, and an accepted `Config` survives
//! the round trip through `to_options` that a pickle makes.

#![no_main]

use std::collections::BTreeMap;

use erpl::config::Config;
use erpl_fuzz::{assert_hidden, marker, seed};

erpl_fuzz::target!();

/// An input has a part before the password, the password, and a part after it, each on a line.
fn check(input: &[u8]) -> bool {
    let Some((choice, Ok(text))) = input.split_first().map(|(choice, text)| (choice, str::from_utf8(text)))
    else {
        return false;
    };
    let [before, password, after] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { return false };
    let marker = marker(input);
    let resolve = |url: String| Config::resolve(Some(&url), &[], &BTreeMap::new());
    let config = match choice {
        0 => resolve(format!("sap://{before}:{marker}{password}{marker}@{after}")),
        // After an unescaped & in this password, the rest may be a keyword. The parser cannot know, so only the
        // start is marked.
        1 => resolve(format!("{before}passwd={marker}{password}&{after}")),
        2 => {
            let password = format!("{password}{marker}");
            let escaped: String = password.bytes().map(|byte| format!("%{byte:02X}")).collect();
            let config = resolve(format!("sap://READER:{escaped}@host?sysnr=00&client=100"));
            let expected = Some(&*password).filter(|password| !password.contains(char::is_control));
            assert_eq!(config.as_ref().ok().and_then(|config| config.parameter("passwd")), expected);
            config
        }
        _ => {
            let keywords = format!("{before}/W/{marker}{password}|{after}|passwd={marker}");
            let pairs = keywords.split('|').filter_map(|pair| pair.split_once('='));
            let options: Vec<_> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
            let holds_route = |name: &str| name == "saprouter" || name.ends_with("host");
            if options
                .iter()
                .any(|(name, value)| value.contains(&format!("/W/{marker}")) && !holds_route(name))
                || options.iter().any(|(name, _)| name.contains(&marker))
            {
                return false;
            }
            Config::resolve(None, &options, &BTreeMap::new())
        }
    };
    // `passwd=` starts a password only if it follows a separator.
    if *choice != 1 || before.ends_with(['?', '&', ';', ' ']) {
        assert_hidden(&marker, &config);
    }
    let Ok(config) = config else { return false };
    config.server();
    let (url, options) = config.to_options();
    assert_eq!(Config::resolve(url.as_deref(), &options, &BTreeMap::new()).unwrap(), config);
    true
}

fn seeds() -> Vec<Vec<u8>> {
    let tuned = "timeout=1.5&connect_timeout=1&partitions=auto&fetch_size=1.5GiB&max_connections=3&retries=0&\
                 server_group=g&transport=sdk&sdk_path=sdk&read_function=z_read&lang=zh_TW&trace=1&codepage=4103";
    vec![
        seed(0, "READER\np%40ss\nsap.example?sysnr=00&client=100"),
        seed(0, format!("READER\n@:\n[::1]:3342/?client=1&{tuned}")),
        seed(0, "READER\n\n?mshost=central&r3name=prd&msserv=sapmsPRD&group=PUBLIC&client=100"),
        seed(1, "sap://?wshost=a&wsport=443&use_tls=on&alias_user=long&\n=\nclient=100"),
        seed(1, "sap://host?gwserv=sapgw07s&client=1&snc_partnername=p:CN=A&\n\nsnc_qop=9"),
        seed(1, "demo://?profile=trial&\n\npartitions=4"),
        seed(
            1,
            "sap://host?sysnr=0&client=1&user=A&mshost=b&use_tls=0&program_id=c&lang=6N&\n\nfetch_size=9B",
        ),
        seed(2, "\n a/b?c#d%ä\n"),
        seed(3, "saprouter=/H/one/S/3299\n/h/two/P/b/H/\nashost=sap|sysnr=0|client=1|user=A"),
        seed(3, "ashost=/H/one\n/H/sap\nsysnr=0|client=1|user=A"),
    ]
}
