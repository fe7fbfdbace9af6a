#include "tui/layout.h"

#include <sys/param.h>

static int grant_least(struct band *bands, size_t count, int room)
{
    for (int rank = 0; rank < (int)count; rank++) {
        for (struct band *band = bands; band < bands + count; band++) {
            int least = MIN(band->least, band->ideal);

            if (band->rank == rank && (least <= room || rank == 0)) {
                band->area.height = MIN(least, room);
                room -= band->area.height;
            }
        }
    }
    return room;
}

/* A line to each in turn, so that none starves another. */
static int grant_ideal(struct band *bands, size_t count, int room)
{
    for (int before = 0; room != before;) {
        before = room;
        for (struct band *band = bands; band < bands + count && room > 0; band++) {
            if (band->area.height > 0 && band->area.height < band->ideal) {
                band->area.height++;
                room--;
            }
        }
    }
    return room;
}

void layout_bands(struct area area, struct band *bands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bands[i].area.height = 0;

    int rest = grant_ideal(bands, count, grant_least(bands, count, area.height));
    for (struct band *band = bands; band < bands + count; band++)
        band->area = area_take_top(&area, band->area.height + (band->takes_rest ? rest : 0));
}
