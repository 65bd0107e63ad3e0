//! Keys: where they come from, how they are sent, and keeping them out of everything else.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::aws::Signer;
use super::environment::variable;
use crate::run::Failure;
use crate::store::lock;

pub const HIDDEN: &str = "[hidden]";
const KEYCHAIN_SERVICE: &str = "schemalab";
/// Local servers are given keys such as `none` or `placeholder`. Hiding those would mangle answers.
fn is_placeholder(key: &str) -> bool {
    key.len() < 8 || (key.len() <= 12 && key.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Keys to keep out of whatever is shown or stored. It has no `Debug` and no `Serialize` on purpose.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Vec<String>>);

impl Secrets {
    fn add(&mut self, secret: &str) {
        // A whole header value such as "Bearer abc" may be echoed without its first word.
        let secret = secret.rsplit(' ').next().unwrap_or(secret);
        if is_placeholder(secret) || self.0.iter().any(|known| known == secret) {
            return;
        }
        let all = Arc::make_mut(&mut self.0);
        all.push(secret.to_owned());
        if secret.contains('/') {
            all.push(secret.replace('/', r"\/"));
        }
        // One key may be the start of another.
        all.sort_by_key(|known| std::cmp::Reverse(known.len()));
    }

    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut hidden = Cow::Borrowed(text);
        for secret in self.0.iter() {
            if hidden.contains(secret) {
                hidden = hidden.replace(secret, HIDDEN).into();
            }
        }
        hidden
    }

    /// Says whether there was anything to hide.
    pub fn hide_in(&self, text: &mut String) -> bool {
        let Cow::Owned(hidden) = self.hide(text) else {
            return false;
        };
        *text = hidden;
        true
    }

    /// `text` without an ending that may turn out to be the start of a secret.
    pub fn settled<'a>(&self, text: &'a str) -> &'a str {
        let longest = self.0.first().map_or(0, String::len);
        let may_grow = |tail: &str| {
            self.0
                .iter()
                .any(|secret| secret.len() > tail.len() && secret.starts_with(tail))
        };
        let cut = (text.len().saturating_sub(longest)..text.len())
            .find(|at| text.get(*at..).is_some_and(may_grow));
        &text[..cut.unwrap_or(text.len())]
    }
}

/// Where a typed key ended up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    InKeychain,
    UntilExit,
}

/// Typed keys, each under an account that names its provider and host, and every key that has been seen.
pub struct Keyring {
    use_keychain: bool,
    typed: Mutex<HashMap<String, String>>,
    known: Mutex<Secrets>,
}

impl Keyring {
    pub fn system() -> Self {
        Self {
            use_keychain: true,
            typed: Mutex::default(),
            known: Mutex::default(),
        }
    }

    /// Never touches the keychain.
    pub fn in_memory() -> Self {
        Self {
            use_keychain: false,
            typed: Mutex::default(),
            known: Mutex::default(),
        }
    }

    fn entry(&self, account: &str) -> Option<keyring::Entry> {
        self.use_keychain
            .then(|| keyring::Entry::new(KEYCHAIN_SERVICE, account).ok())
            .flatten()
    }

    pub fn remember(&self, secret: &str) {
        lock(&self.known).add(secret);
    }

    pub fn remember_variable(&self, name: &str) {
        if let Some(secret) = variable(name) {
            self.remember(&secret);
        }
    }

    pub fn secrets(&self) -> Secrets {
        lock(&self.known).clone()
    }

    pub fn store(&self, account: &str, key: &str) -> Kept {
        self.remember(key);
        lock(&self.typed).insert(account.to_owned(), key.to_owned());
        let stored = self
            .entry(account)
            .is_some_and(|entry| entry.set_password(key).is_ok());
        if stored {
            Kept::InKeychain
        } else {
            Kept::UntilExit
        }
    }

    pub fn is_typed(&self, account: &str) -> bool {
        lock(&self.typed).contains_key(account)
    }

    pub fn fetch(&self, account: &str) -> Result<String, String> {
        if let Some(key) = lock(&self.typed).get(account) {
            return Ok(key.clone());
        }
        self.entry(account)
            .ok_or("there is no keychain here")?
            .get_password()
            .map_err(|error| error.to_string())
    }

    /// An error means that the key is still in the keychain.
    pub fn forget(&self, account: &str, in_keychain: bool) -> Result<(), KeyNotRemoved> {
        lock(&self.typed).remove(account);
        if !in_keychain {
            return Ok(());
        }
        let not_removed = |why: String| KeyNotRemoved {
            account: account.to_owned(),
            why,
        };
        let entry = self
            .entry(account)
            .ok_or_else(|| not_removed("there is no keychain here".into()))?;
        match entry.delete_credential() {
            Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
            Err(error) => Err(not_removed(error.to_string())),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "The change is saved and the old key is no longer sent, but it is still in the keychain, as {account:?} ({why}). Delete it there."
)]
pub struct KeyNotRemoved {
    account: String,
    why: String,
}

/// What authorises calls to one host. It has no `Debug` and no `Serialize` on purpose.
#[derive(Default)]
pub struct Credentials {
    pub(super) headers: Vec<(String, String)>,
    pub(super) signer: Option<Signer>,
    /// Its own and every other key that was known when it was read.
    pub secrets: Secrets,
}

impl Credentials {
    pub fn headers(
        &self,
        method: &str,
        url: &str,
        fixed: &[(&str, &str)],
        body: &str,
    ) -> Result<Vec<(String, String)>, Failure> {
        let signed = self
            .signer
            .as_ref()
            .map(|signer| signer.sign(method, url, fixed, body))
            .transpose()?;
        Ok(self
            .headers
            .iter()
            .cloned()
            .chain(signed.into_iter().flatten())
            .collect())
    }
}
