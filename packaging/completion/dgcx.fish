# Completion of dgcx for fish.

function __dgcx_in -a command
    set -l words (commandline -opc)
    test "$words[2]" = $command; and not contains -- -- $words
end

complete -c dgcx -s h -l help -d 'Print help'
complete -c dgcx -n __fish_use_subcommand -l version -d 'Print the version'
complete -c dgcx -n __fish_use_subcommand -fa run -d 'Run a program on dgcx'
complete -c dgcx -n __fish_use_subcommand -fa report -d 'Summarize a log of collections'
complete -c dgcx -n __fish_use_subcommand -fa profile -d 'Show where a program allocates'
complete -c dgcx -n __fish_use_subcommand -fa heap -d 'Show what is live, and what holds it'
complete -c dgcx -n __fish_use_subcommand -fa doctor -d 'Check this system and a program'
complete -c dgcx -n __fish_use_subcommand -fa diff -d 'Compare stock and dgcx'
complete -c dgcx -n __fish_use_subcommand -fa flags -d 'Print the arguments that link dgcx in'

complete -c dgcx -n '__dgcx_in run' -l log -r -d 'Write a line for each collection'
complete -c dgcx -n '__dgcx_in run' -l snapshots -d 'Let dgcx heap take snapshots'
complete -c dgcx -n '__dgcx_in run' -l no-children -d 'Leave children on their own collector'
complete -c dgcx -n '__dgcx_in report' -l html -d 'Write a page with charts'
complete -c dgcx -n '__dgcx_in report' -l trace -d 'Write Trace Event JSON'
complete -c dgcx -n '__dgcx_in profile' -s o -l pprof -r -d 'Where to write the file for pprof'
complete -c dgcx -n '__dgcx_in profile' -l record -r -d 'Where to keep the samples'
complete -c dgcx -n '__dgcx_in profile' -l sample -x -d 'The mean distance between samples'
complete -c dgcx -n '__dgcx_in profile' -l read -r -d 'Report on samples that were kept'
complete -c dgcx -n '__dgcx_in profile' -l top -x -d 'How many sites to list'
complete -c dgcx -n '__dgcx_in heap' -l why -x -d 'Show what holds this type'
complete -c dgcx -n '__dgcx_in heap' -s o -l output -r -d 'Where to keep a new snapshot'
complete -c dgcx -n '__dgcx_in heap' -l heapsnapshot -r -d 'Export for DevTools'
complete -c dgcx -n '__dgcx_in heap' -l top -x -d 'How many types or roots to list'
complete -c dgcx -n '__dgcx_in diff' -l runs -x -d 'How many times to run on each collector'
complete -c dgcx -n '__dgcx_in diff' -l json -d 'Print the report as JSON'
complete -c dgcx -n '__dgcx_in diff' -l ignore-stderr -d 'Do not compare standard error'
complete -c dgcx -n '__dgcx_in flags' -l abi -xa 'phobos tango' -d 'Define the gc_* names'
complete -c dgcx -n '__dgcx_in flags' -fa 'ldc2 gdc dmd cc'
