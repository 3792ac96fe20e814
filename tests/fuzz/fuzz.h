/* libFuzzer's entry point. A target asserts what must hold of any input that its parser accepts. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
