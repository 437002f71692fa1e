//! Which vector kernels this processor can run.

use std::sync::LazyLock;

#[derive(Debug, Clone, Copy)]
pub enum Kernels {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
}

/// Proof that the processor has AVX2, BMI1, BMI2, LZCNT and POPCNT. Only this module makes one.
#[cfg(target_arch = "x86_64")]
#[derive(Debug, Clone, Copy)]
pub struct Avx2(());

impl Kernels {
    /// The fastest there are, unless `ERPL_NO_SIMD=1` asks for the scalar ones.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Kernels> = LazyLock::new(|| match std::env::var_os("ERPL_NO_SIMD") {
            Some(value) if !value.is_empty() && value != "0" => Kernels::Scalar,
            _ => Kernels::fastest(),
        });
        *CHOSEN
    }

    pub fn fastest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            return Self::Avx2(Avx2(()));
        }
        Self::Scalar
    }
}
