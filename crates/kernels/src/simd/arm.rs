//! NEON, which every 64-bit Arm target of the standard library enables.

use std::arch::aarch64::*;

super::register_vector! {
    Neon(float32x4_t), lanes: 4, registers: 32,
    splat: vdupq_n_f32, read: vld1q_f32, write: vst1q_f32,
    max: vmaxq_f32, min: vminq_f32,
    operators: [Add add vaddq_f32, Sub sub vsubq_f32, Mul mul vmulq_f32, Div div vdivq_f32],
    mul_add: |a, b, c| vfmaq_f32(c, a, b),
    if_greater: |x, y, value| vbslq_f32(vcgtq_f32(x, y), value, vdupq_n_f32(0.0)),
}
