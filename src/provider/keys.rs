//! Keys: where they come from, how they are sent, and keeping them out of everything else.

use std::collections::HashMap;
use std::sync::Mutex;

use super::aws::Signer;
use crate::run::Failure;
use crate::store::lock;

pub const HIDDEN: &str = "[hidden]";
const KEYCHAIN_SERVICE: &str = "schemalab";
/// Local servers are given keys such as `none` or `placeholder`. Hiding those would mangle answers.
fn is_placeholder(key: &str) -> bool {
    key.len() < 8 || (key.len() <= 12 && key.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Whether `name` has the usual form of a variable's name, which a key pasted in its place has not.
pub fn is_variable_name(name: &str) -> bool {
    name.len() <= 64
        && name
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// A variable's value, unless it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// Where a typed key ended up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    InKeychain,
    UntilExit,
}

/// Typed keys, each under an account that names its provider and host.
pub struct Keyring {
    use_keychain: bool,
    typed: Mutex<HashMap<String, String>>,
}

impl Keyring {
    pub fn system() -> Self {
        Self {
            use_keychain: true,
            typed: Mutex::default(),
        }
    }

    /// Never touches the keychain.
    pub fn in_memory() -> Self {
        Self {
            use_keychain: false,
            typed: Mutex::default(),
        }
    }

    fn entry(&self, account: &str) -> Option<keyring::Entry> {
        self.use_keychain
            .then(|| keyring::Entry::new(KEYCHAIN_SERVICE, account).ok())
            .flatten()
    }

    pub fn store(&self, account: &str, key: &str) -> Kept {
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

    pub fn forget(&self, account: &str, in_keychain: bool) {
        lock(&self.typed).remove(account);
        if let Some(entry) = in_keychain.then(|| self.entry(account)).flatten() {
            // A key that cannot be deleted is no longer referred to, so it is never sent again.
            let _ = entry.delete_credential();
        }
    }
}

/// What authorises calls to one host. It has no `Debug` and no `Serialize` on purpose.
#[derive(Default)]
pub struct Credentials {
    headers: Vec<(String, String)>,
    signer: Option<Signer>,
    secrets: Vec<String>,
}

impl Credentials {
    /// Sends `secret` in the header `name`, after `prefix`.
    pub fn add_header(&mut self, name: &str, prefix: &str, secret: &str) {
        self.headers
            .push((name.to_owned(), format!("{prefix}{secret}")));
        // A whole header value such as "Bearer abc" may be echoed without its first word.
        self.add_secret(secret.rsplit(' ').next().unwrap_or(secret));
    }

    pub(super) fn sign_with(&mut self, signer: Signer) {
        signer.secrets().for_each(|secret| self.add_secret(secret));
        self.signer = Some(signer);
    }

    fn add_secret(&mut self, secret: &str) {
        if !is_placeholder(secret) {
            self.secrets.push(secret.to_owned());
            self.secrets
                .extend(secret.contains('/').then(|| secret.replace('/', r"\/")));
        }
    }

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

    /// `text` without any of the secrets, should a provider echo one.
    pub fn hide(&self, text: &str) -> String {
        self.secrets
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }

    /// `text` without an ending that may turn out to be the start of a secret.
    pub fn settled<'a>(&self, text: &'a str) -> &'a str {
        let longest = self.secrets.iter().map(String::len).max().unwrap_or(0);
        let may_grow = |tail: &str| {
            self.secrets
                .iter()
                .any(|secret| secret.len() > tail.len() && secret.starts_with(tail))
        };
        let cut = (text.len().saturating_sub(longest)..text.len())
            .find(|at| text.get(*at..).is_some_and(may_grow));
        &text[..cut.unwrap_or(text.len())]
    }
}
