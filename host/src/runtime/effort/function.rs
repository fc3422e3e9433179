//! The effort of compiling one function.

use std::collections::BTreeSet;

use wasmparser::{FuncValidator, FunctionBody, Operator, ValidatorResources};

use super::{FUNCTION, VALUE};

/// Each handler that a call may throw to.
const HANDLER: u64 = 30;

/// What the compiler makes of a function, as far as its cost depends on it.
#[derive(Default)]
struct Shape {
    /// The effort that grows in step with the code.
    linear: u64,
    /// Basic blocks, with those that check fuel, the epoch and bounds.
    blocks: u64,
    /// Locals, and the variables that carry blocks' parameters and results.
    variables: u64,
    /// Locals that are read outside the block that set them.
    shared_locals: u64,
    deepest_stack: u64,
    /// The locals that hold references, and the deepest place on the stack that does.
    reference_locals: u64,
    deepest_reference: u64,
    /// Calls and allocations, at each of which the collector must find every live reference.
    collection_points: u64,
    deepest_loop: u64,
    /// The sum over all loops of how many loops each is inside.
    loop_nesting: u64,
    /// Where branches meet, the values that each brings along.
    merged_values: u64,
    /// The sum over all labels of the square of their branches.
    branch_pairs: u64,
}

/// A block, a loop or an `if` that has not ended yet.
#[derive(Clone, Copy, Default)]
struct Construct {
    /// How many loops its code is inside.
    loops: u64,
    /// The branches to its label.
    branches: u64,
    /// How often the function had set a local when it began.
    earlier_sets: u64,
    /// The handlers of exceptions that its code is inside.
    handlers: u64,
}

impl Shape {
    /// Besides its linear work, Cranelift walks chains of blocks from each block, keeps a table of
    /// variables by blocks, follows each live value through each block and along each branch, and passes
    /// over a loop once for every loop around it.
    fn effort(&self) -> u64 {
        let blocks = self.blocks as f64;
        let live = (self.shared_locals + self.deepest_stack) as f64;
        let quadratic = blocks * blocks * 0.01
            + blocks * self.variables as f64 * 0.03
            + blocks * live * 0.15
            + self.collection_points as f64
                * (self.reference_locals + self.deepest_reference) as f64
                * 0.25
            + self.merged_values as f64 * 2.0
            + self.branch_pairs as f64 * 0.01
            + self.deepest_loop as f64 * live * 10.0
            + self.loop_nesting as f64 * (2.0 + self.deepest_loop as f64 * 0.01);
        self.linear.saturating_add(quadratic as u64)
    }
}

/// Validates a function and gives its effort. It stops early once that is above `ceiling`, as
/// validating can be costly too.
pub(super) fn effort(
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
    ceiling: u64,
) -> wasmparser::Result<u64> {
    let parameters = u64::from(validator.len_locals());
    validator.read_locals(&mut body.get_binary_reader())?;
    let locals = u64::from(validator.len_locals());
    let linear = FUNCTION + parameters * VALUE + locals / 8;
    let mut shape = Shape { linear, blocks: 4, variables: locals, ..Shape::default() };
    let holds_reference =
        |index: &u32| validator.get_local_type(*index).is_some_and(|it| it.is_reference_type());
    shape.reference_locals = (0..validator.len_locals()).filter(holds_reference).count() as u64;
    // For each local, the block that last set it, or `SHARED`.
    const SHARED: u64 = u64::MAX;
    let mut set_in = vec![0; locals as usize];
    let (mut open, mut sets) = (vec![Construct::default()], 0);

    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let (taken, given) = operator.operator_arity(&validator).unwrap_or_default();
        let values = u64::from(taken) + u64::from(given);
        let (linear, blocks) = weight(&operator, values);
        shape.linear += linear;
        shape.blocks += blocks;
        shape.collection_points += u64::from(may_throw(&operator) || allocates(&operator));
        let Construct { loops, handlers, .. } = open.last().copied().unwrap_or_default();
        let inner = Construct { loops, branches: 0, earlier_sets: sets, handlers };
        if handlers > 0 && may_throw(&operator) {
            // It branches to every handler, and all locals go along.
            shape.linear += handlers * HANDLER;
            shape.blocks += 1 + handlers;
            shape.merged_values += handlers * sets.min(locals);
        }
        let mut branch_to = |depth: u32| {
            open.iter_mut().rev().nth(depth as usize).into_iter().for_each(|it| it.branches += 1);
        };
        match operator {
            Operator::Br { relative_depth }
            | Operator::BrIf { relative_depth }
            | Operator::BrOnCast { relative_depth, .. }
            | Operator::BrOnCastFail { relative_depth, .. }
            | Operator::BrOnNull { relative_depth }
            | Operator::BrOnNonNull { relative_depth } => branch_to(relative_depth),
            Operator::BrTable { ref targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]);
                depths.collect::<Result<BTreeSet<_>, _>>()?.into_iter().for_each(branch_to);
            }
            Operator::Block { .. } | Operator::If { .. } | Operator::Try { .. } => open.push(inner),
            Operator::TryTable { ref try_table } => {
                open.push(Construct {
                    handlers: handlers + try_table.catches.len() as u64,
                    ..inner
                });
            }
            Operator::Loop { .. } => {
                open.push(Construct { loops: loops + 1, ..inner });
                shape.loop_nesting += loops;
                shape.deepest_loop = shape.deepest_loop.max(loops + 1);
                shape.variables += values;
            }
            Operator::End => {
                let Construct { branches, earlier_sets, .. } = open.pop().unwrap_or_default();
                shape.merged_values +=
                    branches.saturating_sub(1) * (sets - earlier_sets).min(locals);
                shape.branch_pairs += branches * branches;
                shape.variables += u64::from(given);
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                sets += 1;
                if let Some(block) =
                    set_in.get_mut(local_index as usize).filter(|it| **it != SHARED)
                {
                    *block = shape.blocks;
                }
            }
            Operator::LocalGet { local_index } => {
                let is_elsewhere = |block: &&mut u64| ![SHARED, shape.blocks].contains(block);
                if let Some(block) = set_in.get_mut(local_index as usize).filter(is_elsewhere) {
                    *block = SHARED;
                    shape.shared_locals += 1;
                }
            }
            _ => {}
        }
        if shape.linear > ceiling {
            return Ok(shape.effort());
        }
        validator.op(offset, &operator)?;
        let height = validator.operand_stack_height().into();
        shape.deepest_stack = shape.deepest_stack.max(height);
        if height > shape.deepest_reference
            && validator.get_operand_type(0).flatten().is_some_and(|it| it.is_reference_type())
        {
            shape.deepest_reference = height;
        }
    }
    operators.finish()?;
    Ok(shape.effort())
}

pub(super) fn allocates(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(
        operator,
        StructNew { .. }
            | StructNewDefault { .. }
            | ArrayNew { .. }
            | ArrayNewDefault { .. }
            | ArrayNewFixed { .. }
            | ArrayNewData { .. }
            | ArrayNewElem { .. }
    )
}

fn may_throw(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(operator, Call { .. } | CallIndirect { .. } | CallRef { .. } | Throw { .. } | ThrowRef)
}

/// The linear effort of an operator that takes and gives so many `values`, and the blocks that it adds.
fn weight(operator: &Operator<'_>, values: u64) -> (u64, u64) {
    use Operator::*;
    match operator {
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | Drop | Nop => (1, 0),
        Block { .. } | End => (3 + values, u64::from(matches!(operator, End))),
        Br { .. } | Return | Unreachable => (5 + values, 0),
        BrIf { .. } | Else | BrOnNull { .. } | BrOnNonNull { .. } => (20 + values, 1),
        If { .. } => (25 + values, 2),
        Loop { .. } => (130 + values, 5),
        BrTable { targets } => (20 + u64::from(targets.len()) * (6 + values / 8), 1),
        Call { .. } | ReturnCall { .. } => (20 + values * VALUE, 0),
        CallIndirect { .. } | ReturnCallIndirect { .. } | CallRef { .. } | ReturnCallRef { .. } => {
            (130 + values * VALUE, 2)
        }
        TableGet { .. } | TableSet { .. } | RefFunc { .. } | DataDrop { .. } | ElemDrop { .. } => {
            (100, 2)
        }
        MemoryGrow { .. } | MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } => (220, 4),
        TableGrow { .. } | TableCopy { .. } | TableFill { .. } | TableInit { .. } => (750, 12),
        TryTable { try_table } => {
            let handlers = try_table.catches.len() as u64;
            (25 + values + handlers * 150, 2 + handlers * 2)
        }
        Throw { .. }
        | ThrowRef
        | StructNew { .. }
        | StructNewDefault { .. }
        | ArrayNewFixed { .. } => (400 + values * 4 * VALUE, 6),
        ArrayNew { .. }
        | ArrayNewDefault { .. }
        | ArrayNewData { .. }
        | ArrayNewElem { .. }
        | ArrayFill { .. }
        | ArrayCopy { .. }
        | ArrayInitData { .. }
        | ArrayInitElem { .. } => (900, 14),
        RefTestNonNull { .. }
        | RefTestNullable { .. }
        | RefCastNonNull { .. }
        | RefCastNullable { .. }
        | BrOnCast { .. }
        | BrOnCastFail { .. } => (250 + values, 6),
        StructGet { .. } | StructGetS { .. } | StructGetU { .. } | StructSet { .. } | ArrayLen => {
            (60, 1)
        }
        ArrayGet { .. } | ArrayGetS { .. } | ArrayGetU { .. } | ArraySet { .. } => (150, 2),
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU => (15, 0),
        I32TruncF32S | I32TruncF32U | I32TruncF64S | I32TruncF64U | I64TruncF32S | I64TruncF32U
        | I64TruncF64S | I64TruncF64U | F32ConvertI64U | F64ConvertI64U => (30, 0),
        _ => (5, 0),
    }
}
