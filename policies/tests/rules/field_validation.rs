//! What `field-invalid` knows beyond the schemas.
