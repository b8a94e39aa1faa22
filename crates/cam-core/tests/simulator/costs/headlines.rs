//! What it costs that placeholders quote recognised text, if every picture has a line of full length.

use cam_core::plan::Prefer;

use super::{
    ACCOUNTS, REPORTED_SEEDS, Spread,
    play::{filler, through_cam, through_cam_with},
    scripts::generate,
};
use crate::{chat::Chat, picture::Picture, random::seeds};

#[test]
#[ignore = "it prints a report"]
fn headline_cost_report() {
    let recognize = |chat: &Chat, picture: Picture| chat.machine.recognize(picture, &filler(30));
    for account in [ACCOUNTS[0], ACCOUNTS[3]] {
        let ratios = seeds(REPORTED_SEEDS).take(100).map(|seed| {
            let turns = generate(seed);
            let (without, _) = through_cam(account, Prefer::Cost, &turns);
            let (with, _) = through_cam_with(account, Prefer::Cost, &turns, &recognize);
            with.cost / without.cost
        });
        let Spread { mean, highest, .. } = Spread::of(ratios);
        println!("{}: mean {mean:.4}, worst {highest:.4}", account.name);
    }
}
