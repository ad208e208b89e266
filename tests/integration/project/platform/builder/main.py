from SCons.Script import Default, DefaultEnvironment

machine = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
env = DefaultEnvironment()
env.Replace(CC="arm-none-eabi-gcc", AR="arm-none-eabi-ar", RANLIB="arm-none-eabi-ranlib")
env.Append(
    CCFLAGS=[*machine, "-Os", "-Wall", "-Werror"],
    LINKFLAGS=[*machine, "-nostdlib", "-T", "my first/board/link.ld"],
)
Default(env.BuildProgram())
