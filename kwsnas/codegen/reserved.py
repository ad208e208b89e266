"""Names that cannot stand in for `kws`, since NAME.h, NAME_t, NAME_init or libNAME.a is taken."""

import re

_RESERVED = {
    "it is a keyword of C or C++": """
        alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl
        concept const const_cast consteval constexpr constinit continue co_await co_return co_yield
        decltype default delete do double dynamic_cast else enum explicit export extern false float
        for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
        operator or or_eq private protected public register reinterpret_cast requires restrict
        return short signed sizeof static static_assert static_cast struct switch template this
        thread_local throw true try typedef typeid typename typeof union unsigned using virtual
        void volatile while xor xor_eq
        """,
    "the C library has a header of that name": r"""
        aio alloca assert complex cpio ctype dirent dlfcn endian errno fcntl features fenv fnmatch
        glob grp iconv ieeefp inttypes iso646 langinfo libgen limits locale malloc math memory
        mqueue netdb newlib picolibc poll pwd reent regex sched search semaphore setjmp signal spawn
        std(align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn) strings? syslog tar termios
        tgmath threads time uchar ulimit unistd utime wchar wctype arm_(acle|mve|neon)
        """,
    "the C library has a type or a function that starts so": r"""
        (u_?)?int(_least|_fast)?(\d+|ptr|max) u_?int char\d+ (imax|l|ll)?div (pthread|posix)(_\w+)?
        atomic(_\w+)? (fs)?(blk|fil)cnt blksize [cd]addr clock(id)? cnd cpu_set dev fexcept fpos
        (fpreg|greg|sig)set fsid greg [gpu]?id ino key l?off max_align mbstate [mu]context mode mtx
        nlink ptrdiff (u_)?quad rlim r?size ssize sem sig(_atomic|event|info|val)? socklen stack
        s?useconds thrd(_start)? timer tss(_dtor)? wctrans wint
        """,
    "the toolchain has a library of that name": "c dl g gcc m nosys rt",
    "a build system uses that name": """
        all app arduino clean cmake config debug edit_cache general help install interface kernel
        library main optimized package rebuild_cache test zephyr
        """,
    "the export's own files use that name": "benchmark board link listen selftest",
    "Windows allows no file of that name": r"aux con nul prn com\d lpt\d",
}


def why_reserved(name: str) -> str | None:
    """Case does not count, since it does not on every file system."""
    for reason, patterns in _RESERVED.items():
        if re.fullmatch("|".join(patterns.split()), name, re.IGNORECASE):
            return reason
    return None
