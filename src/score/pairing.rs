//! Pairs the items of two lists so that the pairs weigh the most, by shortest augmenting paths.

/// For each row, its column. As many are paired as the shorter side allows.
pub fn best(
    rows: usize,
    columns: usize,
    weight: impl Fn(usize, usize) -> i64,
) -> Vec<Option<usize>> {
    let is_turned = rows > columns;
    let (few, many) = (rows.min(columns), rows.max(columns));
    let cost = |short, long| {
        -if is_turned {
            weight(long, short)
        } else {
            weight(short, long)
        }
    };
    let costs: Vec<i64> = (0..few * many)
        .map(|cell| cost(cell / many, cell % many))
        .collect();
    let owners = assign(&costs, few, many);
    if is_turned {
        return owners;
    }
    let mut pairs = vec![None; rows];
    for (column, owner) in owners.into_iter().enumerate() {
        if let Some(row) = owner {
            pairs[row] = Some(column);
        }
    }
    pairs
}

/// For each column, its row. Potentials keep every reduced cost at zero or more, so each row's search is Dijkstra's.
fn assign(costs: &[i64], rows: usize, columns: usize) -> Vec<Option<usize>> {
    let (mut row_potential, mut column_potential) = (vec![0; rows], vec![0; columns]);
    let mut owner: Vec<Option<usize>> = vec![None; columns];
    for start in 0..rows {
        let mut distance = vec![i64::MAX; columns];
        let mut came_from: Vec<Option<usize>> = vec![None; columns];
        let (mut open, mut closed): (Vec<usize>, Vec<usize>) = ((0..columns).collect(), Vec::new());
        let (mut row, mut last, mut reached) = (start, None, 0);
        let end = loop {
            let mut nearest = 0;
            for (position, &column) in open.iter().enumerate() {
                let through = reached + costs[row * columns + column]
                    - row_potential[row]
                    - column_potential[column];
                if through < distance[column] {
                    (distance[column], came_from[column]) = (through, last);
                }
                // Of equals, a free column ends the search at once.
                let rank = |column: usize| (distance[column], owner[column].is_some());
                if rank(column) < rank(open[nearest]) {
                    nearest = position;
                }
            }
            let column = open.swap_remove(nearest);
            reached = distance[column];
            let Some(next) = owner[column] else {
                break column;
            };
            closed.push(column);
            (row, last) = (next, Some(column));
        };
        row_potential[start] += reached;
        for column in closed {
            let gain = reached - distance[column];
            column_potential[column] -= gain;
            if let Some(row) = owner[column] {
                row_potential[row] += gain;
            }
        }
        let mut column = end;
        while let Some(previous) = came_from[column] {
            owner[column] = owner[previous];
            column = previous;
        }
        owner[column] = Some(start);
    }
    owner
}
