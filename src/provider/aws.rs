//! AWS credentials and SigV4, from the environment or a named profile. Instance and container
//! metadata are never asked, not even when a profile says to.

use std::time::SystemTime;

use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4;
use aws_smithy_types::error::display::DisplayErrorContext;

use super::environment::variable;
use crate::run::{Cause, Failure};

const DEFAULT_REGION: &str = "us-east-1";
const LOGIN_PROFILE: &str = "it is signed in with `aws login`, whose session only the AWS CLI can renew. Use a second \
profile that has the line `credential_process = aws configure export-credentials --profile NAME --format process`";

/// The region in the environment, or else the profile's.
pub async fn region(profile: Option<&str>) -> String {
    if let Some(region) = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")) {
        return region;
    }
    let mut builder = ProfileFileRegionProvider::builder();
    if let Some(profile) = profile {
        builder = builder.profile_name(profile);
    }
    ProvideRegion::region(&builder.build())
        .await
        .map_or(DEFAULT_REGION.into(), |region| region.to_string())
}

pub struct Signer {
    credentials: Credentials,
    region: String,
}

impl Signer {
    /// `Ok(None)` when AWS is not set up on this computer at all.
    pub async fn load(profile: Option<&str>, region: &str) -> Result<Option<Self>, String> {
        let signer = |credentials| {
            Some(Self {
                credentials,
                region: region.to_owned(),
            })
        };
        if profile.is_none()
            && let Ok(credentials) = EnvironmentVariableCredentialsProvider::new()
                .provide_credentials()
                .await
        {
            return Ok(signer(credentials));
        }
        let config = ProviderConfig::without_region()
            .with_region(Some(aws_config::Region::new(region.to_owned())));
        let mut builder = ProfileFileCredentialsProvider::builder().configure(&config);
        for source in ["Ec2InstanceMetadata", "EcsContainer"] {
            let refusal = || async {
                Err(CredentialsError::invalid_configuration(
                    "Schemalab never asks a metadata service",
                ))
            };
            builder = builder.with_custom_provider(source, provide_credentials_fn(refusal));
        }
        if let Some(profile) = profile {
            builder = builder.profile_name(profile);
        }
        match builder.build().provide_credentials().await {
            Ok(credentials) => Ok(signer(credentials)),
            Err(CredentialsError::CredentialsNotLoaded(_)) if profile.is_none() => Ok(None),
            Err(error) => {
                // The library follows its message with a debug dump in brackets.
                let full = DisplayErrorContext(error).to_string();
                if full.contains("credentials-login") {
                    return Err(LOGIN_PROFILE.into());
                }
                Err(full.split(" (").next().unwrap_or_default().to_owned())
            }
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let credentials = &self.credentials;
        [credentials.secret_access_key(), credentials.access_key_id()]
            .into_iter()
            .chain(credentials.session_token())
    }

    /// The headers that sign this request.
    pub fn sign(
        &self,
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Vec<(String, String)>, Failure> {
        let failed = |error: &dyn std::fmt::Display| {
            Failure::new(
                Cause::Auth,
                format!("The request cannot be signed: {error}."),
            )
        };
        let identity = self.credentials.clone().into();
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name("bedrock")
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|error| failed(&error))?;
        let request = SignableRequest::new(
            method,
            url,
            headers.iter().copied(),
            SignableBody::Bytes(body.as_bytes()),
        );
        let signed = request
            .and_then(|request| sign(request, &parameters.into()))
            .map_err(|error| failed(&error))?;
        Ok(signed
            .output()
            .headers()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect())
    }
}
