// As much of TFLite Micro's C++ as a folder's README uses. The tflite-micro package has no headers,
// so the test fills in the tensors, and Invoke calls back to its interpreter.
#pragma once
#include <cstddef>
#include <cstdint>

enum TfLiteStatus { kTfLiteOk, kTfLiteError };

struct TfLiteTensor {
    struct { int8_t *int8; } data;
    size_t bytes;
};

extern "C" {
TfLiteTensor inputs[32], outputs[32];
void (*invoke)();
void (*report)(const char *, int);
}

void on_keyword(const char *label, int score) { report(label, score); }

namespace tflite {
struct Model;
inline const Model *GetModel(const void *bytes) { return static_cast<const Model *>(bytes); }

template <unsigned room> struct MicroMutableOpResolver {
    unsigned count = 0;
    TfLiteStatus add() { return ++count <= room ? kTfLiteOk : kTfLiteError; }
    TfLiteStatus AddAdd() { return add(); }
    TfLiteStatus AddConcatenation() { return add(); }
    TfLiteStatus AddConv2D() { return add(); }
    TfLiteStatus AddDepthwiseConv2D() { return add(); }
    TfLiteStatus AddPad() { return add(); }
    TfLiteStatus AddStridedSlice() { return add(); }
};

struct MicroInterpreter {
    template <class Resolver> MicroInterpreter(const Model *, const Resolver &, uint8_t *, size_t) {}
    TfLiteStatus AllocateTensors() { return kTfLiteOk; }
    TfLiteStatus Invoke() { return invoke(), kTfLiteOk; }
    TfLiteTensor *input(size_t index) { return inputs + index; }
    TfLiteTensor *output(size_t index) { return outputs + index; }
};
}

extern "C" bool start();
extern "C" bool on_audio(const int16_t *pcm, size_t count);
