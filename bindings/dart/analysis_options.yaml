analyzer:
  language:
    strict-casts: true
    strict-inference: true
    strict-raw-types: true

formatter:
  page_width: 100

# Named one by one, so that the package needs nothing from pub.dev.
linter:
  rules:
    - always_declare_return_types
    - annotate_overrides
    - avoid_dynamic_calls
    - avoid_empty_else
    - avoid_shadowing_type_parameters
    - avoid_types_as_parameter_names
    - await_only_futures
    - camel_case_types
    - cancel_subscriptions
    - collection_methods_unrelated_type
    - constant_identifier_names
    - curly_braces_in_flow_control_structures
    - directives_ordering
    - empty_catches
    - exhaustive_cases
    - implementation_imports
    - library_private_types_in_public_api
    - no_leading_underscores_for_local_identifiers
    - non_constant_identifier_names
    - only_throw_errors
    - prefer_const_constructors
    - prefer_final_fields
    - prefer_final_locals
    - prefer_initializing_formals
    - prefer_is_empty
    - prefer_is_not_empty
    - prefer_single_quotes
    - unawaited_futures
    - unnecessary_const
    - unnecessary_lambdas
    - unnecessary_new
    - unnecessary_this
    - unrelated_type_equality_checks
    - use_rethrow_when_possible
    - use_super_parameters
