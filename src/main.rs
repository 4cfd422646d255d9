//! The `mvm` command.

#[global_allocator]
static ALLOCATOR: mvm::sample::CountingAllocator = mvm::sample::CountingAllocator;

fn main() -> std::process::ExitCode {
    mvm::cli::main()
}
