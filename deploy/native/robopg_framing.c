#include "robopg_framing.h"

static uint32_t crc32(const uint8_t *data, size_t size) {
    uint32_t crc = UINT32_C(0xFFFFFFFF);
    while (size--) {
        crc ^= *data++;
        for (unsigned bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? UINT32_C(0xEDB88320) : 0);
    }
    return crc ^ UINT32_C(0xFFFFFFFF);
}

uint32_t robopg_take(const uint8_t **cursor, unsigned size) {
    uint32_t value = 0;
    for (unsigned byte = 0; byte < size; byte++) value |= (uint32_t)*(*cursor)++ << 8 * byte;
    return value;
}

void robopg_put(uint8_t **cursor, uint32_t value, unsigned size) {
    for (; size--; value >>= 8) *(*cursor)++ = (uint8_t)value;
}

size_t robopg_frame(uint8_t *data, size_t size, uint8_t *line) {
    uint8_t *end = data + size;
    robopg_put(&end, crc32(data, size), ROBOPG_CRC_SIZE);
    size_t code = 1, at = 2;
    for (; data < end; data++) {
        if (*data) line[at++] = *data;
        if (!*data || at - code == 0xFF) {
            line[code] = (uint8_t)(at - code);
            code = at++;
        }
    }
    line[code] = (uint8_t)(at - code);
    line[0] = line[at] = 0;
    return at + 1;
}

size_t robopg_unframe(uint8_t *bytes, size_t size) {
    size_t from = 0, to = 0;
    while (from < size) {
        size_t run = bytes[from], end = from + run;
        if (end > size) return 0;
        for (from++; from < end;) bytes[to++] = bytes[from++];
        if (run != 0xFF && from < size) bytes[to++] = 0;
    }
    if (to < ROBOPG_CRC_SIZE) return 0;
    to -= ROBOPG_CRC_SIZE;
    const uint8_t *crc = bytes + to;
    return robopg_take(&crc, ROBOPG_CRC_SIZE) == crc32(bytes, to) ? to : 0;
}
