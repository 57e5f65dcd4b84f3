// The kernel's shell. It runs the commands from the boot options, and then those that are typed.
#pragma once

void shell_start();

// Says so on the console if a command is running in the background, other than the caller.
bool shell_report_running_job();

// Whether a command from the boot options has failed.
bool shell_script_failed();

// Whether the shell is still busy with those commands.
bool shell_runs_script();
