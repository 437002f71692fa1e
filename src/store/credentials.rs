//! Gives `object_store` the credentials that a cloud vendor's library finds and renews.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use object_store::CredentialProvider;
use tokio::sync::{Mutex, oneshot};

use super::redact::Redactor;
use crate::error::{Error, Result, guarded};

const LONGEST_FETCH: Duration = Duration::from_secs(120);

#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Credential {
    /// AWS's secret key, or else a bearer token.
    pub secret: String,
    /// Only for AWS, as is `session_token`.
    pub key_id: Option<String>,
    pub session_token: Option<String>,
    /// When to ask the source again.
    pub reuse_for: Duration,
}

/// Returns credentials that are valid now. It may block, and any thread may call it.
#[derive(Clone)]
pub struct CredentialSource(pub Arc<dyn Fn() -> Result<Credential> + Send + Sync>);

/// Asks a source only as often as it wishes, and converts its answer to one cloud's type `T`.
pub struct CachedCredentials<T> {
    source: CredentialSource,
    convert: fn(Credential) -> T,
    redactor: Redactor,
    /// The last credentials, and until when they may be used.
    cached: Mutex<Option<(Arc<T>, Instant)>>,
}

impl<T> CachedCredentials<T> {
    pub fn new(source: &CredentialSource, redactor: &Redactor, convert: fn(Credential) -> T) -> Arc<Self> {
        Arc::new(Self {
            source: source.clone(),
            convert,
            redactor: redactor.clone(),
            cached: Mutex::new(None),
        })
    }

    /// The source runs on a thread that nobody joins. Dropping a runtime waits for its blocking tasks, which would
    /// never end if the source hung, or needed the GIL that the dropping thread holds.
    async fn fetch(&self) -> Result<Credential> {
        let (source, (sender, receiver)) = (self.source.clone(), oneshot::channel());
        let thread = std::thread::Builder::new().name("erpl-credentials".to_owned());
        thread.spawn(move || sender.send(guarded(|| source.0())).is_ok()).map_err(Error::no_thread)?;
        let late = |_| {
            Error::storage(format!("No credentials came within {} s. Try again.", LONGEST_FETCH.as_secs()))
        };
        tokio::time::timeout(LONGEST_FETCH, receiver).await.map_err(late)?.map_err(Error::internal)?
    }
}

#[async_trait]
impl<T: Send + Sync> CredentialProvider for CachedCredentials<T> {
    type Credential = T;

    async fn get_credential(&self) -> object_store::Result<Arc<T>> {
        let mut cached = self.cached.lock().await;
        if let Some((credential, _)) = cached.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(credential.clone());
        }
        let failed = |error| object_store::Error::Generic { store: "credentials", source: Box::new(error) };
        let fresh = self.fetch().await.map_err(failed)?;
        std::iter::once(&fresh.secret).chain(&fresh.session_token).for_each(|it| self.redactor.add(it));
        let until = Instant::now() + fresh.reuse_for;
        Ok(cached.insert((Arc::new((self.convert)(fresh)), until)).0.clone())
    }
}

impl<T> std::fmt::Debug for CachedCredentials<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("CachedCredentials")
    }
}
