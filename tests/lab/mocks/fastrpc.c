/* Stands in for FastRPC's libcdsprpc.so on the emulated board, under FastRPC's public names.

   Asked to open a skel, it writes the request to the file $MOCK_FASTRPC_OPENED. There is no DSP to go on
   with, so it then ends the program, unless $MOCK_FASTRPC_ANSWER gives it a code to return. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GET_DSP_INFO = 2, ATTRIBUTE_ARCH = 6, ARCH_V73 = 0x73 };

int remote_handle64_open(const char *uri, uint64_t *handle) {
    const char *path = getenv("MOCK_FASTRPC_OPENED"), *answer = getenv("MOCK_FASTRPC_ANSWER");
    FILE *opened = path ? fopen(path, "w") : NULL;
    if (opened) {
        fputs(uri, opened);
        fclose(opened);
    }
    if (!answer) _exit(0);
    *handle = 1;
    return strtol(answer, NULL, 0);
}

/* The data are a domain, an attribute and the answer. Without a yes, QNN warns about unsigned PDs. */
int remote_handle_control(uint32_t request, uint32_t *data, uint32_t size) {
    if (request == GET_DSP_INFO) data[2] = data[1] == ATTRIBUTE_ARCH ? ARCH_V73 : 1;
    return 0;
}

void *rpcmem_alloc(int heap, uint32_t flags, int size) { return calloc(1, size); }
void *rpcmem_alloc2(int heap, uint32_t flags, size_t size) { return calloc(1, size); }
void rpcmem_free(void *buffer) { free(buffer); }
int rpcmem_to_fd(void *buffer) { return 100; }

#define SUCCEEDS(name) int name(void) { return 0; }
SUCCEEDS(remote_handle64_invoke)
SUCCEEDS(remote_handle64_control)
SUCCEEDS(remote_handle64_close)
SUCCEEDS(remote_session_control)
SUCCEEDS(remote_register_buf_attr)
SUCCEEDS(remote_register_dma_handle)
SUCCEEDS(fastrpc_mmap)
SUCCEEDS(fastrpc_munmap)
SUCCEEDS(dspqueue_create)
SUCCEEDS(dspqueue_close)
SUCCEEDS(dspqueue_export)
SUCCEEDS(dspqueue_read)
SUCCEEDS(dspqueue_read_noblock)
SUCCEEDS(dspqueue_write)
SUCCEEDS(dspqueue_write_noblock)
SUCCEEDS(HAP_debug_v2)
SUCCEEDS(HAP_debug_runtime)
