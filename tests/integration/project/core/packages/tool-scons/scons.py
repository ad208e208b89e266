"""PlatformIO would download its SCons. This is pip's."""

import SCons.Script

SCons.Script.main()
