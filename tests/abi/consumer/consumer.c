// Prints the description of the connector that it is linked to.
#include <endpoint_connector.h>
#include <stdio.h>

int main(void) {
    uint64_t size = 0;
    const char* description = epc_describe(&size);
    return description != NULL && fwrite(description, size, 1, stdout) == 1 ? 0 : 1;
}
