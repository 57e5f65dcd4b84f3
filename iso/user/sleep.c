// sleep SECONDS: waits.

#include "user.h"

int main(int argc, char** argv) {
    int seconds = argc == 2 ? parse_count(argv[1]) : -1;
    if (seconds < 0)
        usage("SECONDS, from 0 to " LARGEST_COUNT);
    for (; seconds > 0; seconds--)
        sleep(1000);
    return 0;
}
