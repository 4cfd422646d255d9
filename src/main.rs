//! The `mvm` command.

#[global_allocator]
static ALLOCATOR: mvm::CountingAllocator = mvm::CountingAllocator;

fn main() -> std::process::ExitCode {
    mvm::cli::main()
}
