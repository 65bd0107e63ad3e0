//! The packed file: a whole model, laid out so that the kernels read it in place from a memory map.
//! It holds the weights, the manifest and the tokenizer, then a footer with their sizes and checksums.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use tempfile::TempPath;

use super::Error;
use super::config::Manifest;

/// Changes with the layout, so that an older file is never misread.
pub const EXTENSION: &str = "packed1";
/// Sections start on a cache line.
const ALIGN: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Footer {
    manifest_size: u32,
    tokenizer_size: u32,
    weights_checksum: u32,
    text_checksum: u32,
}

/// Writes beside the target, which appears only when it is whole.
pub struct Writer {
    output: BufWriter<File>,
    part: TempPath,
    target: PathBuf,
    checksum: crc32fast::Hasher,
}

impl Writer {
    pub fn create(target: &Path) -> Result<Self, Error> {
        let part =
            TempPath::try_from_path(target.with_extension("part")).map_err(Error::at(target))?;
        let output =
            BufWriter::with_capacity(4 << 20, File::create(&part).map_err(Error::at(&part))?);
        Ok(Self {
            output,
            part,
            target: target.to_owned(),
            checksum: crc32fast::Hasher::new(),
        })
    }

    pub fn section<T: Pod>(&mut self, items: &[T]) -> Result<(), Error> {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        for bytes in [
            bytes,
            &[0; ALIGN][..bytes.len().next_multiple_of(ALIGN) - bytes.len()],
        ] {
            self.checksum.update(bytes);
            self.output
                .write_all(bytes)
                .map_err(Error::at(&self.part))?;
        }
        Ok(())
    }

    pub fn finish(mut self, manifest: &Manifest, tokenizer: &str) -> Result<(), Error> {
        let manifest =
            serde_json::to_string(manifest).map_err(|error| Error::Failed(error.to_string()))?;
        let text = format!("{manifest}{tokenizer}");
        let footer = Footer {
            manifest_size: manifest.len() as u32,
            tokenizer_size: tokenizer.len() as u32,
            weights_checksum: self.checksum.finalize(),
            text_checksum: crc32fast::hash(text.as_bytes()),
        };
        let ending = [text.as_bytes(), bytemuck::bytes_of(&footer)].concat();
        self.output
            .write_all(&ending)
            .and_then(|()| self.output.flush())
            .map_err(Error::at(&self.part))?;
        drop(self.output);
        self.part
            .persist(&self.target)
            .map_err(|failure| Error::at(&self.target)(failure.error))
    }
}

/// An open packed file whose text has passed its checksum.
pub struct Packed {
    map: Arc<Mmap>,
    footer: Footer,
    weights_size: usize,
    pub manifest: Manifest,
}

impl Packed {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // SAFETY: packed files are never written in place, only replaced or removed.
        let map = File::open(path)
            .and_then(|file| unsafe { Mmap::map(&file) })
            .map_err(Error::at(path))?;
        Self::parse(map).ok_or_else(|| Error::Damaged(path.to_owned()))
    }

    fn parse(map: Mmap) -> Option<Self> {
        let (body, footer) = map.split_at(map.len().checked_sub(size_of::<Footer>())?);
        let footer: Footer = bytemuck::pod_read_unaligned(footer);
        let manifest_size = footer.manifest_size as usize;
        let weights_size = body
            .len()
            .checked_sub(manifest_size)?
            .checked_sub(footer.tokenizer_size as usize)?;
        let text = Some(&body[weights_size..])
            .filter(|text| crc32fast::hash(text) == footer.text_checksum)?;
        let manifest = serde_json::from_slice(&text[..manifest_size]).ok()?;
        Some(Self {
            map: Arc::new(map),
            footer,
            weights_size,
            manifest,
        })
    }

    pub fn tokenizer(&self) -> &[u8] {
        &self.map[self.weights_size + self.footer.manifest_size as usize..]
            [..self.footer.tokenizer_size as usize]
    }

    /// None if the weights are damaged. Checking them also pages them in, ahead of the first answer.
    pub fn weights(&self) -> Option<Sections> {
        let intact =
            crc32fast::hash(&self.map[..self.weights_size]) == self.footer.weights_checksum;
        intact.then(|| Sections {
            map: self.map.clone(),
            rest: 0..self.weights_size,
        })
    }
}

/// The sections not yet taken.
pub struct Sections {
    map: Arc<Mmap>,
    rest: Range<usize>,
}

impl Sections {
    pub fn take<T: Pod>(&mut self, count: usize) -> Option<Section<T>> {
        let bytes = self.rest.start..self.rest.start + count * size_of::<T>();
        self.rest.start = bytes.end.next_multiple_of(ALIGN);
        (bytes.end <= self.rest.end).then(|| Section {
            map: self.map.clone(),
            bytes,
            item: PhantomData,
        })
    }
}

pub struct Section<T> {
    map: Arc<Mmap>,
    bytes: Range<usize>,
    item: PhantomData<T>,
}

impl<T: Pod> Deref for Section<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.bytes.clone()])
    }
}
