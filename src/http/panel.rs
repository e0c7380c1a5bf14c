pub(super) fn routes(_: std::sync::Arc<crate::tools::Caller>) -> axum::Router {
    axum::Router::new()
}
