// dub-build compiles this to learn the target's CPU, named as the start of `uname -m`. It prints
// nothing for a target that dgcx does not serve.
module dub_target;

version (X86_64) enum cpu = "x86_64";
else version (AArch64) enum cpu = "aarch64";
else version (RISCV64) enum cpu = "riscv64";
else version (PPC64) enum cpu = "ppc64";
else version (SystemZ) enum cpu = "s390x";
else version (MIPS64) enum cpu = "mips64";
else version (SPARC64) enum cpu = "sparc64";
else version (LoongArch64) enum cpu = "loongarch64";
else enum cpu = "";

version (linux) version (CRuntime_Glibc) version (D_LP64) pragma(msg, "dgcx target: " ~ cpu);
