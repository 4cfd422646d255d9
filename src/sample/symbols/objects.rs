//! The code that is mapped into this process, and the symbols of each piece.
//!
//! An object whose file cannot be read is still listed, with no symbols.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use addr2line::gimli::{BaseAddresses, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use bstr::ByteSlice;
use memmap2::Mmap;
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{Object as _, ObjectSection, ObjectSegment, ObjectSymbol, elf};

use super::{Binding, Symbol, names};

/// Opens the running program even after an upgrade has replaced its file.
pub const PROGRAM: &str = "/proc/self/exe";

/// An executable mapping.
pub struct Object {
    /// The file's name, or the kernel's, such as `[vdso]`.
    pub name: String,
    pub range: Range<u64>,
    /// What was added to the file's addresses when it was loaded.
    pub bias: u64,
    /// In address order. Of several names for one address, the best comes first.
    pub symbols: Vec<Symbol>,
}

pub fn all() -> io::Result<Vec<Object>> {
    Ok(fs::read("/proc/self/maps")?.to_str_lossy().lines().filter_map(Object::from_mapping).collect())
}

impl Object {
    /// `line` is `start-end permissions offset device inode path`, as in proc_pid_maps(5).
    fn from_mapping(line: &str) -> Option<Object> {
        let [range, permissions, offset, _, _, path] = line.splitn(6, ' ').collect::<Vec<_>>()[..] else { return None };
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let (start, end) = range.split_once('-').filter(|_| permissions.contains('x'))?;
        let (range, offset, path) = (hex(start)?..hex(end)?, hex(offset)?, path.trim_start());
        let name = Path::new(path.trim_end_matches(" (deleted)")).file_name().unwrap_or("[anonymous]".as_ref());
        let mut object = Object { name: name.to_string_lossy().into(), range, bias: 0, symbols: Vec::new() };
        if path == "[vdso]" {
            read_memory(&object.range).and_then(|image| object.read_symbols(&image, offset));
        } else {
            let path = if object.is_program() { PROGRAM } else { path };
            map_file(path).and_then(|image| object.read_symbols(&image, offset));
        }
        Some(object)
    }

    pub fn is_program(&self) -> bool {
        self.range.contains(&(all as *const () as u64))
    }

    /// The symbol whose range holds `address`, and never merely the nearest.
    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)];
        let nearest = before.iter().rfind(|symbol| symbol.size > 0)?.address;
        let at_nearest = &before[before.partition_point(|symbol| symbol.address < nearest)..];
        at_nearest.iter().find(|symbol| address - symbol.address < symbol.size)
    }

    /// `offset` is where in `image` the mapping begins.
    fn read_symbols(&mut self, image: &[u8], offset: u64) -> Option<()> {
        let file: ElfFile64 = ElfFile64::parse(image).ok()?;
        let code = file.segments().find(|segment| segment.permissions().executable())?;
        self.bias =
            self.range.start.wrapping_sub(offset).wrapping_add(code.file_range().0).wrapping_sub(code.address());
        let debug_image = debug_file(&file);
        let debug: Option<ElfFile64> = debug_image.as_deref().and_then(|image| ElfFile64::parse(image).ok());
        let full = debug.as_ref().unwrap_or(&file);
        let table = if full.symbol_table().is_some() { full.symbols() } else { file.dynamic_symbols() };
        self.symbols = table.filter_map(|symbol| self.function(&file, &symbol)).collect();
        self.symbols.sort_unstable_by(|left, right| left.rank().cmp(&right.rank()));
        Some(())
    }

    fn function(&self, file: &ElfFile64, symbol: &ElfSymbol64) -> Option<Symbol> {
        // A full symbol table writes a version after the name.
        let name = symbol.name().ok().filter(|_| !symbol.is_undefined())?.split('@').next()?;
        let (address, size) = match symbol.elf_symbol().st_type() {
            elf::STT_FUNC => (symbol.address().wrapping_add(self.bias), symbol.size()),
            elf::STT_GNU_IFUNC => self.chosen_variant(file, name)?,
            _ => return None,
        };
        let binding = match (symbol.is_weak(), symbol.is_global()) {
            (true, _) => Binding::Weak,
            (_, true) => Binding::Global,
            _ => Binding::Local,
        };
        let procedure = self.range.contains(&address).then(|| names::procedure(name, &self.name))?;
        Some(Symbol { procedure, address, size, binding })
    }

    /// libc picks one of several variants of `memcpy` and its like as it loads, and a stripped libc names none of them.
    /// The dynamic linker knows where the chosen one begins, and the unwinding table how long it is.
    fn chosen_variant(&self, file: &ElfFile64, name: &str) -> Option<(u64, u64)> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name ends in NUL, and the result is only used as a number.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64;
        let (index, frames) = (file.section_by_name(".eh_frame_hdr")?, file.section_by_name(".eh_frame")?);
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.address()).set_eh_frame(frames.address());
        let index = EhFrameHdr::new(index.data().ok()?, NativeEndian).parse(&bases, 8).ok()?;
        let frames = EhFrame::new(frames.data().ok()?, NativeEndian);
        let in_file = address.wrapping_sub(self.bias);
        let function = index.table()?.fde_for_address(&frames, &bases, in_file, EhFrame::cie_from_offset).ok()?;
        Some((address, function.end_address() - in_file))
    }
}

/// Where distributions install the symbols that they strip, as in Debian's `libc6-dbg`.
fn debug_file(file: &ElfFile64) -> Option<Mmap> {
    let (first, rest) = file.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    map_file(&format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"))
}

fn map_file(path: &str) -> Option<Mmap> {
    // SAFETY: programs and libraries are replaced, not changed in place, or every process that runs them would crash.
    unsafe { Mmap::map(&File::open(path).ok()?) }.ok()
}

fn read_memory(range: &Range<u64>) -> Option<Vec<u8>> {
    let mut image = vec![0; (range.end - range.start) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut image, range.start).ok()?;
    Some(image)
}
