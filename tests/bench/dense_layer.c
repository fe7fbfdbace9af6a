/* What loop_llvm compiles: one operator, such as a tensor compiler would hand over. */
void dense_layer(float *out, const float *in, const float *weights, int rows, int width);

void dense_layer(float *out, const float *in, const float *weights, int rows, int width)
{
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < width; column++) {
            float sum = 0;

            for (int i = 0; i < width; i++)
                sum += in[row * width + i] * weights[i * width + column];
            out[row * width + column] = sum > 0 ? sum : 0;
        }
    }
}
