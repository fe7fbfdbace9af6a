/* Reads domains, devices and pools' names. */
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/export/json_reader.h"

#include <limits.h>
#include <string.h>

struct pool_name {
    const char *text; /* the snapshot's */
    UT_hash_handle hh;
};

const char *json_get_pool_name(struct json_reader *reader, json_t *object, const char *name)
{
    const char *text = json_get_text(reader, object, name);
    struct pool_name *known;

    if (!text)
        return NULL;
    HASH_FIND_STR(reader->pool_names, text, known);
    if (!known) {
        vec_push(&reader->snapshot->pool_names, must_strdup(text));
        known = must_calloc(1, sizeof(*known));
        known->text = *vec_last(&reader->snapshot->pool_names);
        HASH_ADD_KEYPTR(hh, reader->pool_names, known->text, strlen(text), known);
    }
    return known->text;
}

void json_forget_pool_names(struct json_reader *reader)
{
    hash_destroy(reader->pool_names, free);
}

int json_get_device(struct json_reader *reader, json_t *object)
{
    const char *text = json_get_text(reader, object, "device");
    uint64_t ordinal;

    if (!text || strcmp(text, device_name(DEVICE_HOST).text) == 0)
        return DEVICE_HOST;
    if (text_starts_with(text, "cuda:") && parse_count(text + strlen("cuda:"), INT_MAX, &ordinal))
        return (int)ordinal;
    return strcmp(text, device_name(DEVICE_UNKNOWN).text) == 0 ? DEVICE_UNKNOWN : DEVICE_OTHER;
}

/* A detail from a later release leaves the plain domain. */
static enum domain find_domain(const char *name, const char *detail)
{
    enum domain found = DOMAINS;

    for (enum domain domain = 0; domain < DOMAINS; domain++) {
        const char *own = domain_detail(domain);

        if (strcmp(name, domain_name(domain)) == 0 &&
            (found == DOMAINS || (own && detail && strcmp(own, detail) == 0)))
            found = domain;
    }
    return found;
}

bool json_get_place(struct json_reader *reader, json_t *object, struct site_place *place)
{
    const char *name = json_get_text(reader, object, "domain");
    const char *detail = json_get_text(reader, object, "detail");
    enum domain domain = name ? find_domain(name, detail) : DOMAINS;

    *place = HEAP_PLACE;
    if (domain == DOMAINS) {
        json_note_unknown(reader, "domain", name);
        return false;
    }
    place->domain = domain;
    place->pool = json_get_pool_name(reader, object, "pool");
    place->device = json_get_device(reader, object);
    if (domain_is_cuda(domain) && !json_get_text(reader, object, "device"))
        place->device = DEVICE_UNKNOWN;
    return true;
}
