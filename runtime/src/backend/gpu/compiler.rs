//! A vendor's run-time C++ compiler. NVRTC and hipRTC have one interface.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use crate::backend::library::{Handle, Symbol, table, text};
use crate::{Error, ErrorKind, Result};

table! {
    /// The two calls that read one of a compiled program's results.
    Output {
        size(Handle, *mut usize),
        read(Handle, *mut u8),
    }
}

table! {
    Compiler {
        version(*mut c_int, *mut c_int),
        create(
            *mut Handle, *const c_char, *const c_char, c_int,
            *const *const c_char, *const *const c_char
        ),
        destroy(*mut Handle),
        add_name(Handle, *const c_char),
        compile(Handle, c_int, *const *const c_char),
        lowered_name(Handle, *const c_char, *mut *const c_char),
        ;
        pub describe: Symbol<unsafe extern "C" fn(c_int) -> *const c_char>,
        pub log: Output,
        /// The forms of code, the best first. Those that were not made are empty.
        pub code: Vec<Output>,
        /// The option that selects a target.
        pub target_option: Box<dyn Fn(&str) -> String + Send + Sync>,
    }
}

/// What a compiler is given.
#[derive(Debug)]
pub struct Unit {
    pub name: CString,
    pub text: CString,
    /// The name and the text of each header.
    pub headers: Vec<(CString, CString)>,
    pub options: Vec<CString>,
    /// The C++ names whose symbols are wanted.
    pub names: Vec<CString>,
}

/// What it makes of that.
pub struct Product {
    pub code: Vec<u8>,
    pub log: String,
    /// The symbol of each of the unit's names.
    pub symbols: Vec<String>,
}

macro_rules! call {
    ($compiler:expr, $symbol:expr, $($argument:expr),*) => {
        $compiler.check($symbol.name, ($symbol.function)($($argument),*))
    };
}

impl Compiler {
    /// Tells this build of the compiler from others. hipRTC's version is the same in every release,
    /// but the library's file is not.
    pub fn identity(&self) -> Result<String> {
        let (mut major, mut minor, mut info) = (0, 0, MaybeUninit::uninit());
        // SAFETY: the pointers are valid, and `dladdr` gives a loaded library a name that lasts.
        let file = unsafe {
            call!(self, self.version, &mut major, &mut minor)?;
            let found = libc::dladdr(self.version.function as *const _, info.as_mut_ptr()) != 0;
            if found { CStr::from_ptr(info.assume_init().dli_fname) } else { c"" }
        };
        let path = Path::new(OsStr::from_bytes(file.to_bytes())).canonicalize().unwrap_or_default();
        let bytes = path.metadata().map_or(0, |file| file.len());
        Ok(format!("{major}.{minor} {:?} {bytes}", path.file_name()))
    }

    pub fn run(&self, unit: &Unit) -> Result<Product> {
        let (names, texts): (Vec<_>, Vec<_>) =
            unit.headers.iter().map(|(name, text)| (name.as_ptr(), text.as_ptr())).unzip();
        let (mut program, count) = (Handle::NULL, names.len() as c_int);
        let [texts, names] =
            [&texts, &names].map(|list| if count == 0 { ptr::null() } else { list.as_ptr() });
        let (text, name) = (unit.text.as_ptr(), unit.name.as_ptr());
        // SAFETY: the strings outlast the program, which is live until it is destroyed.
        unsafe {
            call!(self, self.create, &mut program, text, name, count, texts, names)?;
            let product = self.build(program, unit);
            let destroyed = call!(self, self.destroy, &mut program);
            product.and_then(|product| destroyed.map(|()| product))
        }
    }

    /// # Safety
    ///
    /// `program` must be live.
    unsafe fn build(&self, program: Handle, unit: &Unit) -> Result<Product> {
        let options: Vec<_> = unit.options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program and the strings are live, and a lowered name lasts as the program.
        unsafe {
            for name in &unit.names {
                call!(self, self.add_name, program, name.as_ptr())?;
            }
            let done = call!(self, self.compile, program, options.len() as c_int, options.as_ptr());
            let mut log = self.read(program, &self.log)?;
            log.push(0);
            let log = text(&log).trim().to_owned();
            done.map_err(|error| Error::new(error.kind(), format!("{error}\n{log}").trim_end()))?;

            let mut forms = self.code.iter().map(|form| self.read(program, form));
            let code = forms.find(|code| !code.as_ref().is_ok_and(Vec::is_empty)).transpose()?;
            let symbols = unit.names.iter().map(|name| {
                let mut symbol = c"".as_ptr();
                call!(self, self.lowered_name, program, name.as_ptr(), &mut symbol)?;
                Ok(CStr::from_ptr(symbol).to_string_lossy().into())
            });
            let symbols = symbols.collect::<Result<_>>()?;
            Ok(Product { code: code.unwrap_or_default(), log, symbols })
        }
    }

    /// # Safety
    ///
    /// `program` must be live.
    unsafe fn read(&self, program: Handle, output: &Output) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the buffer has the size that the compiler asked for, and room for a NUL.
        unsafe {
            call!(self, output.size, program, &mut size)?;
            let mut bytes = vec![0; size + 1];
            if size > 0 {
                call!(self, output.read, program, bytes.as_mut_ptr())?;
            }
            bytes.truncate(size);
            Ok(bytes)
        }
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: every status has a static description.
        let description = unsafe { CStr::from_ptr((self.describe.function)(status)) };
        let message = format!("{function} failed: {}", description.to_string_lossy());
        Err(Error::new(ErrorKind::Compile, message))
    }
}

/// The compiler in `loaded`, or the error for the absence of the one called `name`.
pub fn available(
    name: &str,
    loaded: &'static Result<Compiler, String>,
) -> Result<&'static Compiler> {
    loaded.as_ref().map_err(|why| {
        Error::new(ErrorKind::Unsupported, format!("compiling C++ needs {name}: {why}"))
    })
}
