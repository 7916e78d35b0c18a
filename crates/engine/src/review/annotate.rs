//! A review as comments and variations in its record.

use kosumi_sgf::{Node, Tree};

use super::{Review, ReviewedMove};

/// Each line of a comment that a review adds begins with this.
const MARK: &str = "Kosumi's review: ";
/// A move that loses this many points gets the better line as a variation.
const VARIATION_POINTS: f64 = 0.5;

impl Review {
    /// Adds the review to the `tree` of its record, whose own comments and variations stay. What an
    /// earlier review said of the same moves is replaced, and its variations are not doubled.
    pub fn annotate(&self, tree: &mut Tree) {
        let mut moves = self.moves.iter();
        let mut parent = None;
        let mut next = Some(0);
        while let Some(number) = next {
            let node = &tree.nodes()[number];
            next = node.children().first().copied();
            let count = node.values("B").chain(node.values("W")).count();
            let own: Vec<_> = moves.by_ref().take(count).collect();
            let has_setup = node.has_setup();
            // A variation can stand only in place of a node that is nothing but one move.
            if let (Some(parent), &[reviewed], false) = (parent, &own[..], has_setup) {
                self.add_variation(tree, parent, reviewed);
            }
            let remarks = own.iter().map(|reviewed| format!("{reviewed} {}", reviewed.outlook));
            let terms =
                format!("It is judged under {} rules, with a komi of {}.", self.rules, self.komi);
            let terms = parent.is_none().then_some(terms);
            comment(tree.node_mut(number), terms.into_iter().chain(remarks).collect());
            parent = Some(number);
        }
    }

    fn add_variation(&self, tree: &mut Tree, parent: usize, reviewed: &ReviewedMove) {
        let is_from_a_review = |child: &usize| {
            let mut lines = tree.nodes()[*child].values("C").flat_map(str::lines);
            lines.any(|line| line.starts_with(MARK))
        };
        let variations = tree.nodes()[parent].children()[1..].iter().copied();
        let earlier: Vec<_> = variations.filter(is_from_a_review).collect();
        // Those lines stay, since someone may have added to them.
        for &child in &earlier {
            comment(tree.node_mut(child), vec!["An earlier review suggested this line.".into()]);
        }
        if reviewed.points_lost < VARIATION_POINTS {
            return;
        }
        let first = Some((reviewed.mover, reviewed.better[0]));
        let same =
            earlier.into_iter().find(|&child| tree.nodes()[child].played(self.size) == first);
        let start = same.unwrap_or_else(|| self.add_line(tree, parent, reviewed));
        let remark = format!("{} is better than {}.", reviewed.best, reviewed.name);
        comment(tree.node_mut(start), vec![remark]);
    }

    /// Adds the net's line as the last variation after `parent`, and returns its first node.
    fn add_line(&self, tree: &mut Tree, parent: usize, reviewed: &ReviewedMove) -> usize {
        let start = tree.nodes().len();
        let mut last = parent;
        let colors = [reviewed.mover, !reviewed.mover].into_iter().cycle();
        for (color, &mv) in colors.zip(&reviewed.better) {
            last = tree.add_child(last);
            tree.node_mut(last).add_move(color, mv, self.size);
        }
        start
    }
}

/// Puts some `remarks` after the comment of a `node`, if there are any.
fn comment(node: &mut Node, remarks: Vec<String>) {
    if remarks.is_empty() {
        return;
    }
    let own_lines = node.values("C").flat_map(str::lines).filter(|line| !line.starts_with(MARK));
    let own = own_lines.collect::<Vec<_>>().join("\n");
    let added: Vec<_> = remarks.iter().map(|remark| format!("{MARK}{remark}")).collect();
    let gap = if own.trim_end().is_empty() { "" } else { "\n\n" };
    node.set("C", format!("{}{gap}{}", own.trim_end(), added.join("\n")));
}
