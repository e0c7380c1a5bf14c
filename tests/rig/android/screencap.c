/* Stand-in for Android's screencap. The display is the PNG /device/screen.png, decoded
 * once into /device/screen.raw. Without -p it prints the 16-byte header and RGBA pixels;
 * with -p it encodes a PNG afresh, so that the device-side cost of -p is really paid.
 * If /device/screencap-delay-ms exists, each capture first waits that long, as a phone's does. */
#include <png.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *SCREEN = "/device/screen.png", *FRAME = "/device/screen.raw";

static void refresh_frame(void) {
    struct stat screen, frame;
    if (stat(SCREEN, &screen)) { perror(SCREEN); exit(1); }
    if (!stat(FRAME, &frame) && (frame.st_mtim.tv_sec > screen.st_ctim.tv_sec ||
        (frame.st_mtim.tv_sec == screen.st_ctim.tv_sec && frame.st_mtim.tv_nsec > screen.st_ctim.tv_nsec)))
        return;
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&image, SCREEN)) exit(1);
    image.format = PNG_FORMAT_RGBA;
    void *pixels = malloc(PNG_IMAGE_SIZE(image));
    if (!png_image_finish_read(&image, NULL, pixels, 0, NULL)) exit(1);
    uint32_t header[4] = {image.width, image.height, 1 /* RGBA_8888 */, 1 /* sRGB */};
    char partial[] = "/device/screen.raw.XXXXXX";
    FILE *out = fdopen(mkstemp(partial), "wb");
    fwrite(header, sizeof header, 1, out);
    fwrite(pixels, PNG_IMAGE_SIZE(image), 1, out);
    fclose(out);
    rename(partial, FRAME);
}

static void wait_for_capture(void) {
    FILE *setting = fopen("/device/screencap-delay-ms", "r");
    unsigned milliseconds;
    if (!setting) return;
    if (fscanf(setting, "%u", &milliseconds) == 1) usleep(milliseconds * 1000);
    fclose(setting);
}

int main(int argc, char **argv) {
    int as_png = 0, option;
    while ((option = getopt(argc, argv, "pd:")) != -1) {
        if (option == '?') return 1;
        as_png |= option == 'p';
    }
    FILE *out = stdout;
    if (optind < argc) {
        const char *extension = strrchr(argv[optind], '.');
        as_png |= extension && !strcmp(extension, ".png");
        if (!(out = fopen(argv[optind], "wb"))) { perror(argv[optind]); return 1; }
    }
    wait_for_capture();
    refresh_frame();
    FILE *in = fopen(FRAME, "rb");
    struct stat frame;
    fstat(fileno(in), &frame);
    uint32_t *header = mmap(NULL, frame.st_size, PROT_READ, MAP_PRIVATE, fileno(in), 0);
    if (!as_png) return fwrite(header, frame.st_size, 1, out) != 1;
    png_image image = {.version = PNG_IMAGE_VERSION, .width = header[0], .height = header[1],
                       .format = PNG_FORMAT_RGBA};
    return !png_image_write_to_stdio(&image, out, 0, header + 4, 0, NULL);
}
