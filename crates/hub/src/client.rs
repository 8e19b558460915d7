//! Requests to the hub.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use quire_core::{Context, Error, Fault, IoContext, Result};
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use crate::cache::{is_digest, variable};

const CONNECTING: Duration = Duration::from_secs(3);
const TRIES: u32 = 4;
const MOST_REDIRECTS: usize = 5;
/// Smaller files come and go before a bar could be read.
pub(crate) const LARGE_FILE: u64 = 1 << 20;

/// Why a file could not be had.
#[derive(Debug)]
pub enum Failure {
    /// It could not be asked for, or was refused, as on a closed network.
    Unavailable(Error),
    /// It failed part way, or something else did.
    Broken(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

impl From<Failure> for Error {
    fn from((Failure::Unavailable(error) | Failure::Broken(error)): Failure) -> Self {
        error
    }
}

/// What the hub says of a file.
pub(crate) struct Listing {
    pub commit: Option<String>,
    /// Of a large file, its SHA-256.
    pub etag: String,
    pub size: Option<u64>,
}

pub(crate) struct Client {
    agent: Agent,
    endpoint: String,
    token: Option<String>,
}

fn timeout(name: &str, usual: u64) -> Option<Duration> {
    let seconds = variable(name).and_then(|seconds| seconds.parse().ok());
    Some(Duration::from_secs(seconds.unwrap_or(usual).min(86_400)))
}

fn failure(message: String) -> Error {
    Error::new(Fault::Io, message)
}

fn header<'a>(response: &'a Response<Body>, names: &[&str]) -> Option<&'a str> {
    let value = names.iter().find_map(|&name| response.headers().get(name));
    value?.to_str().ok()
}

impl Client {
    /// Proxies come from the usual variables, and certificates from the system.
    pub fn new(token: Option<String>) -> Self {
        #[expect(
            deprecated,
            reason = "the other provider is a large C library to build"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .user_agent("quire")
            .timeout_resolve(Some(CONNECTING))
            .timeout_connect(Some(CONNECTING));
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        Self {
            agent: config.build().into(),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            token,
        }
    }

    fn signed(&self, request: RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody> {
        match &self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    /// Nothing where there is no such file. `path` is the URL without the endpoint.
    pub fn look_up(&self, path: &str) -> Result<Option<Listing>, Failure> {
        let mut path = path.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let request = self.signed(self.agent.head(format!("{}{path}", self.endpoint)));
            // The redirect to a large file's store is the answer that names its checksum.
            let request = request
                .config()
                .max_redirects(0)
                .max_redirects_will_error(false);
            let response = request
                .timeout_recv_response(timeout("HF_HUB_ETAG_TIMEOUT", 5))
                .build()
                .call()
                .map_err(|cause| failure(format!("the model hub cannot be reached: {cause}")))?;
            let status = response.status();
            let moved = header(&response, &["location"]).filter(|to| to.starts_with('/'));
            if let Some(moved) = moved.filter(|_| status.is_redirection()) {
                path = moved.to_owned();
                continue;
            }
            if status == 404 {
                return Ok(None);
            }
            if !status.is_success() && !status.is_redirection() {
                return Err(of_status(status));
            }
            let etag = header(&response, &["x-linked-etag", "etag"])
                .map(|etag| etag.trim_start_matches("W/").trim_matches('"'))
                .filter(|etag| is_digest(etag))
                .ok_or_else(|| failure("what answered is not a model hub".into()))?;
            let size =
                header(&response, &["x-linked-size"])
                    .or(header(&response, &["content-length"]).filter(|_| status.is_success()));
            return Ok(Some(Listing {
                commit: header(&response, &["x-repo-commit"])
                    .filter(|commit| is_digest(commit))
                    .map(String::from),
                etag: etag.to_owned(),
                size: size.and_then(|size| size.parse().ok()),
            }));
        }
        Err(failure("the model hub redirects in a circle".into()).into())
    }

    /// `blob` appears whole and checked, or not at all. The caller holds its lock. A download that
    /// breaks off, in this run or an earlier one, goes on from where it was.
    pub fn download(
        &self,
        path: &str,
        listing: &Listing,
        blob: &Path,
        context: &Context,
    ) -> Result<(), Failure> {
        let (partial, mut responded) = (blob.with_added_extension("incomplete"), false);
        let outcome = retried(context, || {
            let file = OpenOptions::new()
                .create(true)
                .append(true)
                .open(&partial)
                .writing(&partial)?;
            let held = file.metadata().reading(&partial)?.len();
            let response = self.request(
                path,
                Some(held).filter(|&held| held > 0 && Some(held) < listing.size),
            )?;
            responded = true;
            if !response.status().is_success() {
                return Err(of_status(response.status()));
            }
            receive(response, listing.size, file, &partial, context)?;
            if is_whole(&partial, listing).reading(&partial)? {
                return Ok(fs::rename(&partial, blob).writing(blob)?);
            }
            fs::remove_file(&partial).writing(&partial)?;
            Err(failure("what came does not have the right size or SHA-256".into()).into())
        });
        match outcome {
            // Large files come from another host, which a firewall may keep closed.
            Err(Failure::Broken(error)) if !responded && error.fault == Fault::Io => {
                Err(Failure::Unavailable(error))
            }
            outcome => outcome,
        }
    }

    fn request(&self, path: &str, from: Option<u64>) -> Result<Response<Body>> {
        let mut request = self.signed(self.agent.get(format!("{}{path}", self.endpoint)));
        if let Some(from) = from {
            request = request.header("Range", format!("bytes={from}-"));
        }
        let waiting = timeout("HF_HUB_DOWNLOAD_TIMEOUT", 20);
        let response = request.config().timeout_per_read(waiting).build().call();
        response.map_err(|cause| failure(format!("the download did not start: {cause}")))
    }
}

/// A refusal will be the same next time, and a server's trouble may pass.
fn of_status(status: StatusCode) -> Failure {
    let error = failure(format!("the model hub answered {status}"));
    match status.as_u16() {
        408 | 429 | 500.. => Failure::Broken(error),
        _ => Failure::Unavailable(error),
    }
}

/// Adds the body to `file`, which is at `partial`, or starts it again if the body is the whole.
fn receive(
    response: Response<Body>,
    size: Option<u64>,
    mut file: File,
    partial: &Path,
    context: &Context,
) -> Result<()> {
    let mut held = file.metadata().reading(partial)?.len();
    if response.status() != 206 {
        file.set_len(0).writing(partial)?;
        held = 0;
    }
    let large = size.filter(|&size| size >= LARGE_FILE);
    let bar =
        large.map(|size| context.progress("downloading", Some(size.saturating_sub(held) as usize)));
    // One byte too many is enough to show that it is the wrong file.
    let most = size.map_or(u64::MAX, |size| size.saturating_sub(held) + 1);
    let (mut body, mut buffer) = (
        response.into_body().into_reader().take(most),
        vec![0; 1 << 16],
    );
    loop {
        let count = body
            .read(&mut buffer)
            .map_err(|cause| failure(format!("the download broke off: {cause}")))?;
        if count == 0 {
            return file.sync_all().writing(partial);
        }
        file.write_all(&buffer[..count]).writing(partial)?;
        bar.as_ref().map_or(Ok(()), |bar| bar.advance(count))?;
    }
}

pub(crate) fn retried<T>(
    context: &Context,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T, Failure> {
    for tries in 1..TRIES {
        match attempt() {
            Err(Failure::Broken(error)) if error.fault == Fault::Io => {
                context.notice(format!("{}; trying again", error.message));
                std::thread::sleep(Duration::from_millis(250) * tries);
                context.check_cancelled()?;
            }
            outcome => return outcome,
        }
    }
    attempt()
}

fn is_whole(path: &Path, listing: &Listing) -> io::Result<bool> {
    let mut digest = Sha256::new();
    let size = io::copy(&mut File::open(path)?, &mut digest)?;
    let is_sha256 = listing.etag.len() == 64;
    Ok(listing.size.is_none_or(|expected| expected == size)
        && (!is_sha256 || format!("{:x}", digest.finalize()) == listing.etag))
}
