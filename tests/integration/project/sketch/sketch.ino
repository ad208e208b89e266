#include <kws.h>
#include <wake.h>
#include <wake_pdm.h>

static kws_t first;
static wake_t second;

void setup()
{
    kws_init(&first, nullptr, nullptr);
    wake_init(&second, nullptr, nullptr);
}
