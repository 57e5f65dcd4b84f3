// Options of one letter. They must come before the other arguments.
#pragma once

extern char* optarg;
extern int optind, opterr, optopt;

int getopt(int argc, char* const argv[], const char* letters);
