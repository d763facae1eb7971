//! Ranks that each solve their rows on a device.

use super::*;
use crate::device::on_device;
use kantor::{Options, Sinkhorn};

#[test]
fn rows_on_devices_give_the_result_of_one_process() {
    let clouds = Clouds::random(150, 70, 3, 0);
    let host = &mut solver(Sinkhorn::new(), Options::new());
    let (wanted, own) = (clouds.solve(host), [0..90, 90..90, 90..150]);
    on_ranks(3, |rank| {
        let (source, options) =
            (part(&clouds, 0, own[rank.rank].clone()), on_device(Options::new()));
        let mut solver = rank.solver(Sinkhorn::new(), options.clone().spread_gradients(true));
        let found = solver.solve(&source, &clouds.side(1), None).unwrap();
        assert_close(found.value(), wanted.value(), 1e-12);
        assert_close(found.transport_cost().unwrap(), wanted.transport_cost().unwrap(), 1e-8);
        assert_all_close(
            &entries(found.target_gradient()),
            &entries(wanted.target_gradient()),
            1e-8,
        );
        solver.set_options(options.spread_target(true)).unwrap();
        let refusal = solver.solve(&source, &clouds.side(1), None).unwrap_err();
        assert_says(&refusal.to_string(), "spread over ranks has no form on a device");
    });
}
