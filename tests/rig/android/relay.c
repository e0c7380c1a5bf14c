/* Stand-in for any Android command: has the simulated phone run it, through /device/phone.sock.
 *
 * Every message is a u32 kind, a u32 length and that many bytes. This program sends its name and
 * arguments, separated by NUL, and then serves the phone's requests until it is told to exit. The
 * kind of an answer is an errno. The other end is tests/phone/src/rig/relay.rs. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { READ_STDIN, WRITE_STDOUT, WRITE_STDERR, READ_FILE, WRITE_FILE, EXIT };

static FILE *from_phone, *to_phone;

static void send_message(uint32_t kind, const void *data, size_t length) {
    uint32_t header[2] = {kind, length};
    fwrite(header, sizeof header, 1, to_phone);
    fwrite(data, 1, length, to_phone);
    fflush(to_phone);
}

static void send_arguments(char **arguments) {
    char *joined;
    size_t length;
    FILE *out = open_memstream(&joined, &length);
    const char *slash = strrchr(*arguments, '/');
    fputs(slash ? slash + 1 : *arguments, out);
    while (*++arguments) fprintf(out, "%c%s", 0, *arguments);
    fclose(out);
    send_message(0, joined, length);
    free(joined);
}

static void read_stdin(uint32_t most) {
    char *data = malloc(most);
    ssize_t count = read(STDIN_FILENO, data, most);
    send_message(0, data, count < 0 ? 0 : count);
    free(data);
}

static void read_file(const char *path) {
    FILE *in = fopen(path, "rb");
    if (!in) { send_message(errno, "", 0); return; }
    char *data, piece[1 << 16];
    size_t length, count;
    FILE *out = open_memstream(&data, &length);
    while ((count = fread(piece, 1, sizeof piece, in))) fwrite(piece, 1, count, out);
    uint32_t error = ferror(in) ? errno : 0;
    fclose(in);
    fclose(out);
    send_message(error, data, length);
    free(data);
}

/* The request is the path, a NUL and the content. */
static void write_file(const char *request, size_t length) {
    size_t start = strlen(request) + 1;
    FILE *out = fopen(request, "wb");
    int failed = !out || (fwrite(request + start, 1, length - start, out) != length - start) | fclose(out);
    send_message(failed ? errno : 0, "", 0);
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {AF_UNIX, "/device/phone.sock"};
    int phone = socket(AF_UNIX, SOCK_STREAM, 0);
    if (!argc || connect(phone, (struct sockaddr *)&address, sizeof address)) { perror(address.sun_path); return 1; }
    from_phone = fdopen(phone, "rb");
    to_phone = fdopen(dup(phone), "wb");
    send_arguments(argv);
    uint32_t header[2];
    while (fread(header, sizeof header, 1, from_phone)) {
        uint32_t kind = header[0], length = header[1];
        char *data = calloc((size_t)length + sizeof(uint32_t), 1);
        if (fread(data, 1, length, from_phone) != length) break;
        switch (kind) {
        case READ_STDIN: read_stdin(*(uint32_t *)data); break;
        case WRITE_STDOUT: fwrite(data, 1, length, stdout); fflush(stdout); break;
        case WRITE_STDERR: fwrite(data, 1, length, stderr); break;
        case READ_FILE: read_file(data); break;
        case WRITE_FILE: write_file(data, length); break;
        case EXIT: return *(uint32_t *)data;
        }
        free(data);
    }
    fputs("the simulated phone went away\n", stderr);
    return 1;
}
