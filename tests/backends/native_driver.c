/* Runs calls from stdin and answers on stdout, so that the tests can reach the C code under an emulator or a
 * sanitizer. Every buffer gets an allocation of exactly its size. It first lists the instruction sets. */
#include <stdio.h>
#include <stdlib.h>

#include "native.h"

int main(int count, char **arguments) {
    Kernels kernels[4];
    int found = available_kernels(kernels);
    for (int i = 0; i < found; i++) printf("%s%c", kernels[i].name, i + 1 < found ? ' ' : '\n');
    struct { int64_t set, operation, reads, numbers[MOST_NUMBERS], sizes[MOST_BUFFERS]; } request;
    while (!fflush(stdout) && fread(&request, sizeof request, 1, stdin)) {
        Call call = {.operation = request.operation};
        for (int i = 0; i < MOST_NUMBERS; i++) call.numbers[i] = request.numbers[i];
        for (int i = 0; i < MOST_BUFFERS; i++) {
            call.buffers[i] = (Buffer){malloc(request.sizes[i]), request.sizes[i]};
            if (i < request.reads && fread(call.buffers[i].data, 1, request.sizes[i], stdin) != call.buffers[i].bytes) return 1;
        }
        putchar(kernels[request.set].run(&call));
        for (int i = 0; i < MOST_BUFFERS; i++) {
            if (i >= request.reads) fwrite(call.buffers[i].data, 1, request.sizes[i], stdout);
            free(call.buffers[i].data);
        }
    }
    return 0;
}
