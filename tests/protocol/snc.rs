//! SNC's rule on protection, with a context that a Kerberos library would never be made to play.

use erpl::wire::WireError;
use erpl::wire::snc::{Channel, Context, Level};

/// Its tokens are the data itself, and it says whether they count as encrypted.
struct Claiming(bool);

impl Context for Claiming {
    fn seal(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError> {
        Ok(data.to_vec())
    }

    fn unseal(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool), WireError> {
        Ok((token.to_vec(), self.0))
    }

    fn sign(&mut self, _: &[u8]) -> Result<Vec<u8>, WireError> {
        Ok(Vec::new())
    }

    fn verify(&mut self, _: &[u8], _: &[u8]) -> Result<(), WireError> {
        Ok(())
    }
}

#[test]
fn a_frame_passes_only_with_at_least_the_agreed_protection() {
    let channel = |level, encrypts| Channel { level, context: Box::new(Claiming(encrypts)) };
    let levels = [Level::Open, Level::Signed, Level::Sealed];
    let passing = |encrypts| {
        levels.map(|agreed| {
            levels.map(|sent| {
                channel(agreed, encrypts).unprotect(&channel(sent, true).protect(b"a").unwrap()).is_ok()
            })
        })
    };
    assert_eq!(passing(true), [[true, true, true], [false, true, true], [false, false, true]]);
    assert_eq!(passing(false), [[true, true, true], [false, true, true], [false, false, false]]);
}
