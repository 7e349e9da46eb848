use super::prelude::*;

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(read_item))
        .routes(routes!(decide))
        .routes(routes!(recheck))
        .routes(routes!(approve))
        .routes(routes!(decline))
}

/// An item, with its disposition and history
#[utoipa::path(get, path = "/items/{id}", tag = "reviews", params(("id" = ItemId, Path)), responses((status = OK, body = Item)))]
async fn read_item(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<ItemId>,
) -> Answer<Item> {
    Ok(Json(board.item(&caller, id).await?))
}

command! {
    /// Fix, track, accept or reject an item
    decide("/items/{id}/disposition", "id": ItemId, NewDisposition) -> Item, "reviews"
}
command! {
    /// Record whether a fix passed its check
    recheck("/items/{id}/recheck", "id": ItemId, NewRecheck) -> Item, "reviews"
}
command! {
    /// Always `in_person_required`, with the page's address
    approve("/items/{id}/approve", "id": ItemId, Ruling) -> Item, "reviews"
}
command! {
    /// Always `in_person_required`, with the page's address
    decline("/items/{id}/decline", "id": ItemId, Ruling) -> Item, "reviews"
}
