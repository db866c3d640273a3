//! ResourceQuotas and LimitRanges.
