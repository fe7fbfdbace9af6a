#include "user/model/host.h"

const char *host_name_at(const host_list *hosts, uint32_t index)
{
    return index < hosts->count && hosts->items[index].name ? hosts->items[index].name : "";
}

void hosts_add_all(host_list *hosts, const host_list *more)
{
    vec_for_each (host, more) {
        struct host copy = *host;

        copy.name = must_strdup(host->name);
        copy.kernel = must_strdup(host->kernel);
        copy.version = must_strdup(host->version);
        copy.command_line = must_strdup(host->command_line);
        vec_push(hosts, copy);
    }
}

void hosts_free(host_list *hosts)
{
    vec_for_each (host, hosts) {
        free(host->name);
        free(host->kernel);
        free(host->version);
        free(host->command_line);
    }
    vec_free(hosts);
}
