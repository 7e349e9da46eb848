//! The parts of the OpenAPI document that all routes share.

use countersign_protocol::{Column, ExportFormat, ImportFormat, Takes, TaskKind};
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, ObjectBuilder, OpenApi, Ref, ResponseBuilder, Type};

use crate::problem::ProblemDocument;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Countersign", description = "A board where work counts only once it is independently reviewed."),
    components(schemas(ProblemDocument, Column, ExportFormat, ImportFormat, Takes, TaskKind)),
    security(("token" = [])),
)]
struct Shared;

pub fn complete(routes: OpenApi) -> OpenApi {
    let mut document = <Shared as utoipa::OpenApi>::openapi().merge_from(routes);
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    for path in document.paths.paths.values_mut() {
        path.get.iter_mut().for_each(add_refusal);
        for write in [&mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten() {
            add_refusal(write);
            let key = ParameterBuilder::new()
                .name("Idempotency-Key")
                .parameter_in(ParameterIn::Header)
                .description(Some(
                    "Repeating a write with the same key, within a day, has one effect and gives the first answer.",
                ))
                .schema(Some(ObjectBuilder::new().schema_type(Type::String)));
            write.parameters.get_or_insert_default().push(key.build().into());
        }
    }
    document
}

fn add_refusal(operation: &mut Operation) {
    let refusal = ResponseBuilder::new()
        .description("Refused. `code` is stable, and `detail` says what to do next.")
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("ProblemDocument"))));
    operation.responses.responses.insert("default".into(), refusal.into());
}
